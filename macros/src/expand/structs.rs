//! A struct with named fields.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

use super::{Context, Side, conditions, scoped};
use crate::ast::Field;
use crate::attr::markers::Marker;

pub(super) fn expand(cx: &Context<'_>, fields: &[Field], markers: &[Marker]) -> TokenStream {
    let rt = &cx.rt;
    let apply = &cx.apply.ident;
    let table = cx.table(
        quote!(__TABLE),
        &apply.to_string(),
        fields.iter().map(|field| cx.table_entry(field)),
        markers,
    );
    let full = cx.implement_struct(
        &cx.full,
        fields,
        fields.iter().map(|field| cx.read_full(field, &own(field))),
    );
    let converted = initializers(fields, |field| cx.to_apply(field, &own(field)));
    let markers = cx
        .struct_markers(markers, fields)
        .map(|markers| cx.markers_function(&markers));
    let has_apply = cx.implement_has_apply(
        &cx.apply.ty(),
        quote!(#apply { #converted }),
        quote!(#markers),
    );
    let unset = initializers(
        fields,
        |field| quote_spanned!(field.type_span()=> ::core::default::Default::default()),
    );
    let default = cx.apply.implement(
        quote!(::core::default::Default),
        quote!(fn default() -> Self { Self { #unset } }),
    );
    let build = cx.implement_build(&cx.apply, quote!(#rt::build_default(__source)));
    let deserialize = cx.implement_deserialize();
    let definition = cx.define_struct(fields);
    let common = cx.implement_apply_struct(fields);
    let methods = cx.methods(fields, quote!());
    let condition = conditions::mark(cx, fields);
    let impls = scoped(
        quote!(#table #full #has_apply #default #build #deserialize #common #methods #condition),
    );
    quote!(#definition #impls)
}

pub(super) fn own(field: &Field) -> TokenStream {
    let member = &field.member;
    quote_spanned!(field.type_span()=> &self.#member)
}

pub(super) fn initializers(fields: &[Field], value: impl Fn(&Field) -> TokenStream) -> TokenStream {
    let members = fields.iter().map(|field| &field.member);
    let values = fields.iter().map(value);
    quote!(#(#members: #values,)*)
}

/// `match __index`, over the arms that are `Some`.
pub(super) fn by_index(
    arms: impl Iterator<Item = Option<TokenStream>>,
    otherwise: TokenStream,
) -> TokenStream {
    let arms = arms
        .enumerate()
        .filter_map(|(index, arm)| arm.map(|arm| quote!(#index => #arm,)));
    quote!(match __index { #(#arms)* _ => #otherwise })
}

impl Context<'_> {
    pub(super) fn table(
        &self,
        ident: TokenStream,
        name: &str,
        entries: impl Iterator<Item = TokenStream>,
        markers: &[Marker],
    ) -> TokenStream {
        let rt = &self.rt;
        let declared = self.declared(markers);
        quote!(static #ident: #rt::Table = #rt::Table::derived(#name, &[#(#entries),*], #declared);)
    }

    pub(super) fn define_struct(&self, fields: &[Field]) -> TokenStream {
        let declarations = fields.iter().map(|field| {
            let docs = self.field_docs(field);
            let member = &field.member;
            let ty = self.field_type(field);
            quote!(#docs pub #member: #ty,)
        });
        let header = self.header();
        let vis = self.vis;
        let ident = &self.apply.ident;
        let generics = &self.apply.generics;
        let bounds = &generics.where_clause;
        quote!(#header #vis struct #ident #generics #bounds { #(#declarations)* })
    }

    /// `AsNode` and `Struct`, from the node of each field.
    pub(super) fn implement_struct(
        &self,
        side: &Side,
        fields: &[Field],
        nodes: impl Iterator<Item = TokenStream>,
    ) -> TokenStream {
        let rt = &self.rt;
        let read = self.implement_read(side, self.struct_node(fields));
        let fields = self.implement_fields(
            side,
            quote!(&__TABLE),
            by_index(nodes.map(Some), quote!(#rt::Node::ABSENT)),
        );
        quote!(#read #fields)
    }

    /// The `Node` of `self` as a struct. Its table cannot hold the markers of flattened types, which may be generic.
    pub(super) fn struct_node(&self, fields: &[Field]) -> TokenStream {
        let rt = &self.rt;
        let flattened = self.struct_markers(&[], fields).into_iter();
        let node = if fields.iter().any(|field| field.flatten) {
            quote!(#rt::Node::of_flattening(self))
        } else {
            quote!(#rt::Node::of_struct(self))
        };
        // Beside other fields, a flattened map loses the schema of its values in the CRD.
        let elements = match fields {
            [only] if only.flatten => self.ask_type(only, quote!(__elements)),
            _ => None,
        }
        .into_iter();
        quote!(#node #(.inheriting(#flattened))* #(.with_elements(#elements()))*)
    }

    pub(super) fn implement_fields(
        &self,
        side: &Side,
        table: TokenStream,
        field: TokenStream,
    ) -> TokenStream {
        let rt = &self.rt;
        side.implement(
            quote!(#rt::Struct),
            quote! {
                fn table(&self) -> &'static #rt::Table { #table }

                fn field(&self, __index: ::core::primitive::usize) -> #rt::Node<'_> { #field }
            },
        )
    }

    /// The bodies of `fill` and `offer`. `place` gives a mutable reference to a field.
    pub(super) fn fill_and_offer(
        &self,
        fields: &[Field],
        place: impl Fn(&Field) -> TokenStream,
    ) -> [TokenStream; 2] {
        let fills = fields
            .iter()
            .map(|field| (!field.flatten).then(|| self.fill(field, &place(field))));
        let offers = fields
            .iter()
            .map(|field| field.flatten.then(|| self.offer(field, &place(field))));
        [
            by_index(fills, quote!(::core::result::Result::Ok(()))),
            by_index(offers, quote!(::core::result::Result::Ok(false))),
        ]
    }

    pub(super) fn implement_fill(&self, [fill, offer]: [TokenStream; 2]) -> TokenStream {
        let rt = &self.rt;
        self.apply.implement(quote!(#rt::ApplyStruct), quote! {
            fn fill(&mut self, __index: ::core::primitive::usize, __source: &#rt::Source<'_>) -> ::core::result::Result<(), #rt::Error> {
                #fill
            }

            fn offer(&mut self, __index: ::core::primitive::usize, __offer: &#rt::Offer<'_>) -> ::core::result::Result<::core::primitive::bool, #rt::Error> {
                #offer
            }
        })
    }

    /// What every apply struct has, a kind or not.
    pub(super) fn implement_apply_struct(&self, fields: &[Field]) -> TokenStream {
        let read = self.implement_struct(
            &self.apply,
            fields,
            fields
                .iter()
                .map(|field| self.read_apply(field, &own(field))),
        );
        let fill = self.implement_fill(self.fill_and_offer(fields, |field| {
            let member = &field.member;
            quote_spanned!(field.type_span()=> &mut self.#member)
        }));
        // By hand, since a derive would ask each generic parameter for `Clone` in place of its apply type.
        let cloned = initializers(fields, |field| {
            let place = own(field);
            quote_spanned!(field.type_span()=> ::core::clone::Clone::clone(#place))
        });
        let clone = self.apply.implement(
            quote!(::core::clone::Clone),
            quote!(fn clone(&self) -> Self { Self { #cloned } }),
        );
        let walked = self.implement_walked_traits();
        quote!(#read #fill #clone #walked)
    }
}
