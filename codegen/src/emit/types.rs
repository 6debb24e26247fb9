//! The Rust type and the merge schema of a model type.

use proc_macro2::TokenStream;
use quote::quote;

use super::{Emitter, ident};
use crate::model::{JsonMerge, ListMerge, Sharing, Source, Struct, Type};

impl Emitter<'_> {
    pub(super) fn rust_type(&self, ty: &Type, from: &Struct) -> TokenStream {
        let inner = |inner| self.rust_type(inner, from);
        match ty {
            Type::Bool => quote!(bool),
            Type::I32 => quote!(i32),
            Type::I64 => quote!(i64),
            Type::F64 => quote!(f64),
            Type::String => quote!(String),
            Type::Number => quote!(rt::Number),
            Type::IntOrString64 => quote!(rt::IntOrString64),
            Type::Json(_) => quote!(rt::Value),
            Type::ObjectMeta => quote!(rt::ObjectMetaApply),
            Type::Leaf(path) => {
                let path = path.iter().map(|segment| ident(segment));
                quote!(k8s_openapi::#(#path)::*)
            }
            Type::Struct {
                id, boxed: false, ..
            } => self.struct_path(id, from),
            Type::Struct {
                id, boxed: true, ..
            } => wrap("Box", self.struct_path(id, from)),
            Type::Map { value, .. } => {
                let value = inner(value);
                quote!(BTreeMap<String, #value>)
            }
            Type::List { item, .. } => wrap("Vec", inner(item)),
            Type::Nullable(value) => wrap("Option", inner(value)),
        }
    }

    pub(super) fn schema(&self, ty: &Type, from: &Struct) -> TokenStream {
        match ty.non_null() {
            Type::Json(JsonMerge::Deduced) => quote!(Schema::Deduced),
            Type::Json(JsonMerge::Unknown) => quote!(Schema::Unknown),
            Type::ObjectMeta => quote!(Schema::Struct(&rt::OBJECT_META)),
            Type::Struct {
                id, atomic: false, ..
            } => {
                let table = self.table_path(id, from);
                quote!(Schema::Struct(&#table))
            }
            Type::Map {
                value,
                atomic: false,
            } => {
                let value = self.schema(value, from);
                quote!(Schema::Map(&#value))
            }
            Type::List {
                merge: ListMerge::Set,
                ..
            } => quote!(Schema::Set),
            Type::List {
                item,
                merge: ListMerge::Keyed(keys),
            } => {
                let item = self.schema(item, from);
                quote!(Schema::Keyed(&[#(#keys),*], &#item))
            }
            _ => quote!(Schema::Atomic),
        }
    }

    /// An alias stays one, so that a field's type is named after its own place.
    fn struct_path(&self, id: &str, from: &Struct) -> TokenStream {
        let target = self.structs[id];
        path_in(&target.module, &target.apply_name(), from)
    }

    fn table_path(&self, id: &str, from: &Struct) -> TokenStream {
        let target = self.structs[id];
        match &target.sharing {
            Sharing::Alias { module, table, .. } => path_in(module, table, from),
            _ => path_in(&target.module, &target.table, from),
        }
    }
}

/// How the code of `from` names an item of `module`.
pub(super) fn path_in(module: &[String], name: &str, from: &Struct) -> TokenStream {
    let name = ident(name);
    if module == from.module {
        return quote!(#name);
    }
    let root = match from.source {
        Source::BuiltIn => quote!(crate),
        // The user can put the file anywhere.
        Source::Crd { .. } => quote!(super::super),
    };
    let module = module.iter().map(|segment| ident(segment));
    quote!(#root::#(#module::)*#name)
}

fn wrap(container: &str, inner: TokenStream) -> TokenStream {
    let container = ident(container);
    quote!(#container<#inner>)
}
