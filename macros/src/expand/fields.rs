//! The code for one field, wherever it stands. `place` is always a reference to the field.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Type;
use syn::spanned::Spanned;

use super::Context;
use crate::ast::{Codec, Field, SchemaDefault};
use crate::{generics, types};

impl Field {
    /// Errors about a missing derive all get this span, and so rustc shows fewer of them.
    pub fn type_span(&self) -> Span {
        Span::call_site().located_at(self.ty.span())
    }

    /// For a field that keeps its type: the content of that type, if it is an `Option` already.
    fn own_option(&self) -> Option<&Type> {
        let flattens_through_functions = self.flatten
            && self
                .codec
                .as_ref()
                .is_some_and(|codec| codec.serialize.is_some() || codec.deserialize.is_some());
        types::option_content(&self.ty).filter(|_| !flattens_through_functions)
    }
}

impl Context<'_> {
    /// The runtime's path, spanned like the field's type.
    pub(super) fn rt_at(&self, field: &Field) -> TokenStream {
        let respan = |mut token: proc_macro2::TokenTree| {
            token.set_span(token.span().located_at(field.ty.span()));
            token
        };
        self.rt.clone().into_iter().map(respan).collect()
    }

    /// What the apply type's field holds when it is set.
    pub(super) fn value_type(&self, field: &Field) -> TokenStream {
        let rt = self.rt_at(field);
        let ty = self.usable_type(field);
        match (&field.codec, field.own_option()) {
            (None, _) => quote_spanned!(field.type_span()=> #rt::ApplyOf<#ty>),
            (Some(_), Some(content)) => quote!(#content),
            (Some(_), None) => quote!(#ty),
        }
    }

    pub(super) fn field_type(&self, field: &Field) -> TokenStream {
        let rt = self.rt_at(field);
        let ty = self.usable_type(field);
        let value = self.value_type(field);
        match field.flatten && field.codec.is_none() {
            true => quote_spanned!(field.type_span()=> #rt::FlatOf<#ty>),
            false => quote_spanned!(field.type_span()=> ::core::option::Option<#value>),
        }
    }

    pub(super) fn field_docs(&self, field: &Field) -> TokenStream {
        let docs = &field.docs;
        let name = format!(" `{}`.", field.name());
        if docs.is_empty() {
            quote!(#[doc = #name])
        } else {
            quote!(#(#docs)*)
        }
    }

    /// The apply type's field for the full type's.
    pub(super) fn to_apply(&self, field: &Field, place: &TokenStream) -> TokenStream {
        let rt = self.rt_at(field);
        let value = self.value_type(field);
        let converted = self.apply_value(field, place);
        let member = quote_spanned!(field.type_span()=> #rt::Member::into_member(#converted));
        match (&field.codec, field.own_option()) {
            (None, _) if field.flatten => {
                quote_spanned!(field.type_span()=> #rt::Flattened::<#value>::from_option(#member))
            }
            (None, _) => member,
            (Some(_), Some(_)) => quote!(::core::clone::Clone::clone(#place)),
            (Some(_), None) => {
                quote!(::core::option::Option::Some(::core::clone::Clone::clone(#place)))
            }
        }
    }

    /// The `Node` of the full type's field.
    pub(super) fn read_full(&self, field: &Field, place: &TokenStream) -> TokenStream {
        let rt = self.rt_at(field);
        match field.own_option() {
            _ if !field.is_read => quote!(#rt::Node::ABSENT),
            _ if field.codec.is_none() => self.read_value(field, &self.usable(field, place)),
            Some(_) => self.read_apply(field, place),
            None => self.read_value(field, place),
        }
    }

    /// The `Node` of the apply type's field.
    pub(super) fn read_apply(&self, field: &Field, place: &TokenStream) -> TokenStream {
        if field.codec.is_none() {
            return self.read_apply_value(field, place);
        }
        let rt = &self.rt;
        let value = match field.own_option() {
            Some(_) => self.read_value(field, place),
            None => self.read_value(field, &quote!(__value)),
        };
        quote!(match #place {
            ::core::option::Option::Some(__value) => #value,
            ::core::option::Option::None => #rt::Node::ABSENT,
        })
    }

    /// The `Node` of an apply value, with what only the full type knows of the newtypes in it.
    pub(super) fn read_apply_value(&self, field: &Field, place: &TokenStream) -> TokenStream {
        let rt = &self.rt;
        let node = self.read_value(field, place);
        let Some(wire) = self.ask_type(field, quote!(__wire)) else {
            return node;
        };
        let elements = self.has_apply(field, quote!(__elements));
        // The table has the markers of any type that is not generic.
        let markers = self
            .type_markers(field)
            .filter(|_| !field.flatten && self.is_generic(&field.ty))
            .into_iter();
        quote!(#rt::Wire::write(#wire(), #node).with_elements(#elements()) #(.declaring(#markers()))*)
    }

    /// Runs `build` with `__source` as the apply value holds it.
    pub(super) fn read_wire(&self, field: &Field, build: TokenStream) -> TokenStream {
        let rt = &self.rt;
        match self.ask_type(field, quote!(__wire)) {
            Some(wire) => quote!(#rt::Wire::read(#wire(), __source, |__source| #build)),
            None => build,
        }
    }

    /// The `Node` of a value that is there.
    pub(super) fn read_value(&self, field: &Field, place: &TokenStream) -> TokenStream {
        let rt = self.rt_at(field);
        match &field.codec {
            None => quote_spanned!(field.type_span()=> #rt::AsNode::as_node(#place)),
            Some(codec) => {
                let encode = self.encode(codec, &field.ty);
                let ty = &field.ty;
                quote!(#rt::Node::through::<#ty>(#place, #encode))
            }
        }
    }

    /// The value of the field's own type from `__source`, for a field that keeps its type.
    pub(super) fn build_through(&self, codec: &Codec, ty: &Type) -> TokenStream {
        let rt = &self.rt;
        let decode = self.decode(codec, ty);
        let encode = self.encode(codec, ty);
        quote!(#rt::build_with::<#ty>(__source, #decode, #encode))
    }

    /// Sets the apply type's field from `__source`.
    pub(super) fn fill(&self, field: &Field, place: &TokenStream) -> TokenStream {
        let rt = self.rt_at(field);
        let Some(codec) = &field.codec else {
            let fill = quote_spanned!(field.type_span()=> #rt::Slot::fill(#place, __source));
            return self.read_wire(field, fill);
        };
        let built = self.build_through(codec, &field.ty);
        let value = if field.own_option().is_some() {
            quote!(#built?)
        } else {
            quote!(::core::option::Option::Some(#built?))
        };
        quote!({
            *#place = if __source.is_unset() { ::core::option::Option::None } else { #value };
            ::core::result::Result::Ok(())
        })
    }

    /// Makes `__offer` to a flattened field.
    pub(super) fn offer(&self, field: &Field, place: &TokenStream) -> TokenStream {
        let rt = self.rt_at(field);
        let value = self.value_type(field);
        let Some(codec) = &field.codec else {
            let offer = quote_spanned!(field.type_span()=> <#value as #rt::Flatten>::offer(#place, __offer));
            return match self.ask_type(field, quote!(__wire)) {
                Some(wire) => quote!(__offer.through(#wire(), |__offer| #offer)),
                None => offer,
            };
        };
        let ty = field.own_option().unwrap_or(&field.ty);
        let decode = self.decode(codec, ty);
        let encode = self.encode(codec, ty);
        quote!(#rt::offer_whole::<#ty>(#place, __offer, #decode, #encode))
    }

    fn encode(&self, codec: &Codec, ty: &Type) -> TokenStream {
        let rt = &self.rt;
        match &codec.serialize {
            Some(serialize) => {
                quote!(|__value: &#ty, __encoder| #serialize(__value, __encoder))
            }
            None => quote!(#rt::encode_whole::<#ty>),
        }
    }

    fn decode(&self, codec: &Codec, ty: &Type) -> TokenStream {
        let rt = &self.rt;
        match &codec.deserialize {
            Some(deserialize) => quote!(|__json| #deserialize(__json)),
            None => quote!(#rt::decode::<#ty>),
        }
    }

    pub(super) fn table_entry(&self, field: &Field) -> TokenStream {
        let rt = &self.rt;
        let wire = &field.wire;
        let name = field.name();
        let aliases = &field.aliases;
        let declared = self.declared(&field.markers);
        let flatten = field.flatten.then(|| quote!(.flatten()));
        let aliases =
            (!aliases.is_empty() && !field.flatten).then(|| quote!(.aliases(&[#(#aliases),*])));
        let default = self
            .key_default(field)
            .map(|default| quote!(.computed_default(|| #default)));
        let of_type = self.what_the_type_adds(field);
        quote!(#rt::Field::derived(#wire, #name, #declared) #aliases #flatten #default #of_type)
    }

    /// The function that gives the markers of the field's type, if that can have any in sight.
    pub(super) fn type_markers(&self, field: &Field) -> Option<TokenStream> {
        self.ask_type(field, quote!(__markers))
    }

    /// A function of `HasApply` for the field's type, if that type can have a derived one in sight.
    pub(super) fn ask_type(&self, field: &Field, function: TokenStream) -> Option<TokenStream> {
        (field.codec.is_none() && !types::is_plain(&field.ty))
            .then(|| self.has_apply(field, function))
    }

    /// Lets the walkers divide an apply value as the field's builder does, and as the CRD does.
    fn what_the_type_adds(&self, field: &Field) -> Option<TokenStream> {
        if field.codec.is_some() || types::is_scalar(&field.ty) {
            return None;
        }
        if self.is_generic(&field.ty) {
            let rt = &self.rt;
            return types::is_named(&field.ty, &["BTreeSet", "HashSet"])
                .then(|| quote!(.of_type(|| ::core::option::Option::Some(#rt::Schema::Set))));
        }
        let builder = self.has_apply(field, quote!(__builder_schema));
        let markers = self.type_markers(field).into_iter();
        Some(quote!(.of_type(#builder) #(.type_markers(#markers))*))
    }

    /// A static cannot use generic parameters.
    pub(super) fn is_generic(&self, tokens: &impl quote::ToTokens) -> bool {
        generics::are_in(&self.full.generics, tokens)
    }

    fn key_default(&self, field: &Field) -> Option<TokenStream> {
        let rt = &self.rt;
        let ty = &field.ty;
        let default = match field.default.as_ref()? {
            SchemaDefault::Json(json) => {
                quote!(::core::option::Option::Some(#rt::serde_json::json!(#json)))
            }
            SchemaDefault::Untyped(value) => {
                quote!({ use #rt::LacksSerialize as _; #rt::DefaultOf(#value).json() })
            }
            SchemaDefault::Value(value) => {
                let node = self.read_value(field, &self.usable(field, &quote!(&__value)));
                quote!({ let __value: #ty = #value; #rt::default_json(&#node) })
            }
        };
        // Keys are scalars, so little is lost with generic ones.
        let is_generic = self.is_generic(&default);
        let is_no_key = field.flatten
            || types::is_named(ty, &["Vec", "BTreeMap", "BTreeSet", "HashMap", "HashSet"]);
        (!is_generic && !is_no_key).then_some(default)
    }
}
