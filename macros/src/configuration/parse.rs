//! The macro's input, as a tree.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    Error, Expr, LitStr, Result, Token, Type, braced, bracketed, parenthesized, parse_quote, token,
};

pub struct Input {
    pub ty: Type,
    pub fields: Vec<Entry<Ident>>,
}

/// A field of a struct, or an entry of a map.
pub struct Entry<K> {
    pub key: K,
    pub value: Setting,
}

pub enum Setting {
    /// `key: value`.
    Always(Value),
    /// `key?: option`.
    IfSome(Expr),
}

pub enum Value {
    Expression(Expr),
    /// With the span of its brackets.
    Literal(Span, Literal),
}

pub enum Literal {
    /// `{}`, which is a struct or a map.
    Empty,
    Struct(Vec<Entry<Ident>>),
    Map(Vec<Entry<Expr>>),
    List(Vec<Item>),
}

pub enum Item {
    One(Value),
    /// `?option`.
    IfSome(Expr),
    /// `..items`.
    Each(Expr),
}

impl Setting {
    pub fn span(&self) -> Span {
        match self {
            Self::Always(Value::Literal(brackets, _)) => *brackets,
            Self::Always(Value::Expression(value)) | Self::IfSome(value) => value.span(),
        }
    }
}

impl Parse for Input {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        if input.is_empty() || input.peek(token::Brace) {
            return Err(input.error(
                "expected the name of an apply struct, as in `configuration!(PodApply { .. })`",
            ));
        }
        let ty = input.parse()?;
        let content;
        braced!(content in input);
        let fields = fields(&content)?;
        input.parse::<Option<Token![,]>>()?;
        Ok(Self { ty, fields })
    }
}

impl Parse for Value {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let Some(group) = literal_ahead(input) else {
            return expression(input).map(Self::Expression);
        };
        let content;
        let literal = if group.delimiter() == Delimiter::Bracket {
            bracketed!(content in input);
            Literal::List(separated(&content, item)?)
        } else {
            braced!(content in input);
            struct_or_map(&content)?
        };
        Ok(Self::Literal(group.span(), literal))
    }
}

/// The braces or brackets that make up the whole of the next value. `[1, 2].map(f)` and `[0; 3]` are expressions.
fn literal_ahead(input: ParseStream<'_>) -> Option<Group> {
    let ahead = input.fork();
    let Ok(TokenTree::Group(group)) = ahead.parse() else {
        return None;
    };
    let is_semicolon = |token| matches!(token, TokenTree::Punct(mark) if mark.as_char() == ';');
    let is_literal = match group.delimiter() {
        Delimiter::Brace => true,
        Delimiter::Bracket => !group.stream().into_iter().any(is_semicolon),
        Delimiter::Parenthesis | Delimiter::None => false,
    };
    (is_literal && (ahead.is_empty() || ahead.peek(Token![,]))).then_some(group)
}

/// Without its parentheses, which the compiler would call unnecessary.
fn expression(input: ParseStream<'_>) -> Result<Expr> {
    Ok(match input.parse()? {
        Expr::Paren(parenthesized) => *parenthesized.expr,
        other => other,
    })
}

fn struct_or_map(content: ParseStream<'_>) -> Result<Literal> {
    if content.is_empty() {
        Ok(Literal::Empty)
    } else if content.peek(Ident::peek_any) {
        fields(content).map(Literal::Struct)
    } else {
        separated(content, map_entry).map(Literal::Map)
    }
}

fn fields(content: ParseStream<'_>) -> Result<Vec<Entry<Ident>>> {
    let fields = separated(content, field)?;
    for (index, Entry { key, .. }) in fields.iter().enumerate() {
        let name = key.unraw();
        if fields[..index].iter().any(|seen| seen.key.unraw() == name) {
            return Err(Error::new(key.span(), format!("`{name}` is set twice")));
        }
    }
    Ok(fields)
}

fn separated<T>(content: ParseStream<'_>, one: fn(ParseStream<'_>) -> Result<T>) -> Result<Vec<T>> {
    let items = Punctuated::<T, Token![,]>::parse_terminated_with(content, one)?;
    Ok(items.into_iter().collect())
}

fn item(input: ParseStream<'_>) -> Result<Item> {
    if let Some(mark) = input.parse()? {
        return option(mark, input).map(Item::IfSome);
    }
    if input.parse::<Option<Token![..]>>()?.is_some() {
        return expression(input).map(Item::Each);
    }
    input.parse().map(Item::One)
}

fn field(input: ParseStream<'_>) -> Result<Entry<Ident>> {
    if input.peek(Token![..]) {
        return Err(input
            .error("`..` is for the items of a list; to start from another value, use `merge`"));
    }
    let key = field_name(input)?;
    let mark = input.parse()?;
    let value = match mark {
        _ if !input.is_empty() && !input.peek(Token![,]) => setting(mark, input)?,
        Some(_) => Setting::IfSome(parse_quote!(#key)),
        None => Setting::Always(Value::Expression(parse_quote!(#key))),
    };
    Ok(Entry { key, value })
}

fn map_entry(input: ParseStream<'_>) -> Result<Entry<Expr>> {
    let key = map_key(input)?;
    let value = setting(input.parse()?, input)?;
    Ok(Entry { key, value })
}

/// What follows a key and its `?`.
fn setting(mark: Option<Token![?]>, input: ParseStream<'_>) -> Result<Setting> {
    input.parse::<Token![:]>()?;
    match mark {
        Some(mark) => option(mark, input).map(Setting::IfSome),
        None => input.parse().map(Setting::Always),
    }
}

fn option(mark: Token![?], input: ParseStream<'_>) -> Result<Expr> {
    match input.parse()? {
        Value::Expression(option) => Ok(option),
        Value::Literal(..) => Err(Error::new_spanned(
            mark,
            "`?` is for an expression that is an `Option`; remove it",
        )),
    }
}

fn field_name(input: ParseStream<'_>) -> Result<Ident> {
    if input.peek(syn::Ident) {
        return input.parse();
    }
    let keyword = Ident::parse_any(input).map_err(|error| {
        let message = "expected the name of a Rust field, with no quotes";
        Error::new(error.span(), message)
    })?;
    // As a raw identifier, `type` finds `r#type`, or makes the compiler suggest `type_`.
    match syn::parse_str::<Ident>(&format!("r#{keyword}")) {
        Ok(_) => Ok(Ident::new_raw(&keyword.to_string(), keyword.span())),
        Err(_) => Err(Error::new(
            keyword.span(),
            format!("`{keyword}` cannot name a field; try `{keyword}_`"),
        )),
    }
}

fn map_key(input: ParseStream<'_>) -> Result<Expr> {
    if input.peek(LitStr) {
        return input.parse().map(Expr::Lit);
    }
    if !input.peek(token::Paren) {
        return Err(input.error("expected a map's key: a string literal, or `(expression)`"));
    }
    let content;
    parenthesized!(content in input);
    content.parse()
}
