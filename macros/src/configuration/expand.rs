//! From the tree to statements that fill one value in place. Apply structs take kilobytes, so
//! moving them through builders would cost more than all the rest.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::Expr;
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use super::parse::{Entry, Input, Item, Literal, Setting, Value};
use crate::krate;

pub fn expand(Input { ty, fields }: &Input) -> TokenStream {
    let krate = krate::find();
    let expander = Expander {
        rt: quote!(#krate::__private::literal),
    };
    let span = at(ty.span());
    let rt = expander.rt(span);
    let statements = expander.fields(fields);
    quote_spanned!(span=> {
        use #rt::{AsField as _, Borrowed as _, WholeSlot as _};
        let mut __root = #rt::root::<#ty>();
        let __struct = &mut __root;
        #statements
        __root
    })
}

/// Errors point at the user's token, while the user's expressions cannot see the variables here.
fn at(token: Span) -> Span {
    Span::mixed_site().located_at(token)
}

struct Expander {
    /// The path of the runtime support.
    rt: TokenStream,
}

impl Expander {
    fn rt(&self, span: Span) -> TokenStream {
        let respan = |mut token: TokenTree| {
            token.set_span(token.span().located_at(span));
            token
        };
        self.rt.clone().into_iter().map(respan).collect()
    }

    /// Fills the value that `place` is a mutable reference to.
    fn literal(&self, place: &TokenStream, brackets: Span, literal: &Literal) -> TokenStream {
        let span = at(brackets);
        let rt = self.rt(span);
        match literal {
            Literal::Empty => quote_spanned!(span=> #rt::open_empty(#place);),
            Literal::Struct(fields) => {
                let fields = self.fields(fields);
                quote_spanned!(span=> { let __struct = #rt::open_struct(#place); #fields })
            }
            Literal::Map(entries) => {
                let entries = entries.iter().map(|entry| self.map_entry(entry));
                quote_spanned!(span=> { let __map = &mut #rt::open_map(#place); #(#entries)* })
            }
            Literal::List(items) => {
                let count = items.len();
                let items = items.iter().map(|item| self.list_item(item));
                quote_spanned!(span=> { let __list = #rt::open_list(#place, #count); #(#items)* })
            }
        }
    }

    fn fields(&self, fields: &[Entry<Ident>]) -> TokenStream {
        let rt = &self.rt;
        let fields = fields.iter().map(|field| self.field(field));
        quote_spanned!(Span::mixed_site()=> let __table = #rt::table(__struct); #(#fields)*)
    }

    fn field(&self, Entry { key: name, value }: &Entry<Ident>) -> TokenStream {
        let span = at(name.span());
        let rt = self.rt(span);
        let text = name.unraw().to_string();
        let place = quote_spanned!(span=> &mut __struct.#name);
        let slot = quote_spanned!(span=> __struct.#name.__as_field(__table, #text).slot());
        match value {
            Setting::Always(Value::Literal(brackets, literal)) => {
                self.literal(&place, *brackets, literal)
            }
            // A builder would read it as a list with no items.
            Setting::Always(Value::Expression(Expr::Path(none))) if none.path.is_ident("None") => {
                quote_spanned!(at(none.span())=> #rt::set_null(#place);)
            }
            Setting::Always(Value::Expression(value)) => self.set(&slot, value),
            Setting::IfSome(option) => self.set_if_some(&slot, option),
        }
    }

    fn map_entry(&self, Entry { key, value }: &Entry<Expr>) -> TokenStream {
        let span = at(value.span());
        let rt = self.rt(span);
        let bound_key = quote_spanned!(at(key.span())=> __key);
        let slot = quote_spanned!(span=> #rt::entry(__map, #bound_key));
        let set = match value {
            Setting::Always(Value::Literal(brackets, literal)) => {
                let place = quote_spanned!(span=> #rt::insert_default(__map, #key));
                return self.literal(&place, *brackets, literal);
            }
            Setting::Always(Value::Expression(value)) => self.set(&slot, value),
            Setting::IfSome(option) => self.set_if_some(&slot, option),
        };
        quote_spanned!(span=> match (#key,) { (#bound_key,) => { #set } };)
    }

    fn list_item(&self, item: &Item) -> TokenStream {
        let slot = |value: &Expr| {
            let span = at(value.span());
            let rt = self.rt(span);
            quote_spanned!(span=> #rt::item(__list))
        };
        match item {
            Item::One(Value::Literal(brackets, literal)) => {
                let span = at(*brackets);
                let rt = self.rt(span);
                let place = quote_spanned!(span=> #rt::push_default(__list));
                self.literal(&place, *brackets, literal)
            }
            Item::One(Value::Expression(value)) => self.set(&slot(value), value),
            Item::IfSome(option) => self.set_if_some(&slot(option), option),
            Item::Each(items) => {
                let span = at(items.span());
                let set = self.set_bound(&slot(items), span);
                quote_spanned!(span=> for __value in ::core::iter::IntoIterator::into_iter(#items) { #set })
            }
        }
    }

    /// A `match` keeps the expression's temporaries alive.
    fn set(&self, slot: &TokenStream, value: &Expr) -> TokenStream {
        let span = at(value.span());
        let set = self.set_bound(slot, span);
        quote_spanned!(span=> match (#value,) { (__value,) => { #set } };)
    }

    fn set_if_some(&self, slot: &TokenStream, option: &Expr) -> TokenStream {
        let span = at(option.span());
        let rt = self.rt(span);
        let set = self.set_bound(slot, span);
        quote_spanned!(span=> if let ::core::option::Option::Some(__value) = #rt::Optional(#option).content() { #set };)
    }

    /// Puts `__value` into the slot.
    fn set_bound(&self, slot: &TokenStream, span: Span) -> TokenStream {
        let rt = self.rt(span);
        quote_spanned! {span=>
            let __slot = #slot;
            #rt::ways(&__slot, &__value).set(__slot, __value);
        }
    }
}
