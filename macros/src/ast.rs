//! The input as plain structs, with the attributes read and the shape decided.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use serde_derive_internals::attr::RenameRule;
use syn::ext::IdentExt;
use syn::{
    Attribute, Data, DeriveInput, ExprPath, Fields, Generics, Member, Path, Type, Visibility,
};

use crate::attr::apply::{Apply, Place};
use crate::attr::kube::Kube;
use crate::attr::markers::{self, Marker};
use crate::attr::serde::{Both, Serde, schema_default_function};
use crate::errors::Errors;
use crate::{attr, generics, krate, types};

pub struct Container {
    pub ident: Ident,
    pub vis: Visibility,
    pub docs: Vec<Attribute>,
    pub generics: Generics,
    pub krate: Path,
    pub markers: Vec<Marker>,
    pub shape: Shape,
    pub kube: Option<Kube>,
}

pub enum Shape {
    Struct(Vec<Field>),
    /// Written as its one field, whose apply type it shares.
    Newtype {
        field: Box<Field>,
        /// False if a skipped field stands beside it.
        is_alone: bool,
    },
    /// An externally tagged enum with data.
    Enum(Vec<Variant>),
    /// Its own apply type.
    Whole,
}

pub struct Variant {
    pub ident: Ident,
    pub docs: Vec<Attribute>,
    pub wire: String,
    pub aliases: Vec<String>,
    pub content: Content,
}

pub enum Content {
    Unit,
    Newtype(Box<Field>),
    /// A JSON list, and so a whole value.
    Tuple(Vec<Type>),
    Struct(Vec<Field>),
}

pub struct Field {
    pub member: Member,
    pub docs: Vec<Attribute>,
    pub ty: Type,
    pub wire: String,
    pub aliases: Vec<String>,
    pub flatten: bool,
    /// False if serde never reads the field, so that an object's value for it is not the server's.
    pub is_read: bool,
    /// Set if the field keeps its type, and goes through serde.
    pub codec: Option<Codec>,
    pub markers: Vec<Marker>,
    pub list_keys_setting: Option<Ident>,
    pub default: Option<SchemaDefault>,
    pub has_methods: bool,
    /// The name of an alias, for a type that may turn out to have no apply type.
    pub probe: Option<Ident>,
}

pub struct Codec {
    pub serialize: Option<ExprPath>,
    pub deserialize: Option<ExprPath>,
}

/// The default that the CRD has for a field. It matters only to list keys.
pub enum SchemaDefault {
    /// An expression of the field's type.
    Value(TokenStream),
    /// An expression of any type, as schemars allows.
    Untyped(TokenStream),
    /// The input of `json!`.
    Json(TokenStream),
}

/// What the fields of one struct or variant share.
struct Scope<'a> {
    /// The container's type, usable in an expression.
    full: &'a TokenStream,
    generics: &'a Generics,
    /// The name of the struct or variant, unique in its module.
    name: String,
    rename_all: Both,
    /// An expression for the container's default.
    default: Option<TokenStream>,
}

impl Container {
    pub fn parse(input: &DeriveInput, errors: &mut Errors) -> Option<Self> {
        let apply = Apply::parse(&input.attrs, Place::Type, errors);
        if let Some(lifetime) = input.generics.lifetimes().next() {
            errors.at(
                lifetime,
                "an apply configuration owns its data; use owned types such as `String`, and remove the lifetime",
            );
            return None;
        }
        let ident = &input.ident;
        let (_, arguments, _) = input.generics.split_for_impl();
        let arguments = arguments.as_turbofish();
        let full = quote!(#ident #arguments);
        let shape = match &input.data {
            Data::Union(union) => {
                errors.at(
                    union.union_token,
                    "a union has no apply configuration; use an enum",
                );
                return None;
            }
            _ if apply.as_is => Shape::Whole,
            Data::Struct(data) => struct_shape(input, &data.fields, &full, errors),
            Data::Enum(data) => enum_shape(input, data, &full, errors),
        };
        Some(Self {
            ident: ident.clone(),
            vis: input.vis.clone(),
            docs: attr::docs(&input.attrs),
            generics: input.generics.clone(),
            krate: apply.krate.unwrap_or_else(krate::find),
            markers: markers::parse(&input.attrs),
            shape,
            kube: Kube::parse(&input.attrs),
        })
    }

    /// Each list of fields that becomes fields of the apply type.
    pub fn field_lists(&self) -> Vec<&[Field]> {
        match &self.shape {
            Shape::Struct(fields) => vec![fields],
            Shape::Newtype { field, .. } => vec![std::slice::from_ref(field)],
            Shape::Enum(variants) => variants
                .iter()
                .map(|variant| variant.content.fields())
                .collect(),
            Shape::Whole => Vec::new(),
        }
    }
}

impl Content {
    pub fn fields(&self) -> &[Field] {
        match self {
            Self::Newtype(field) => std::slice::from_ref(field),
            Self::Struct(fields) => fields,
            Self::Unit | Self::Tuple(_) => &[],
        }
    }
}

fn struct_shape(
    input: &DeriveInput,
    declared: &Fields,
    full: &TokenStream,
    errors: &mut Errors,
) -> Shape {
    let serde = Serde::parse(&input.attrs, errors);
    let default = schema_default_function(&input.attrs).map(|function| {
        types::replace_self(
            quote!({ let __default: Self = #function(); __default }),
            full,
        )
    });
    let mut fields = Field::parse_all(
        declared,
        &Scope {
            full,
            generics: &input.generics,
            name: input.ident.unraw().to_string(),
            rename_all: serde.rename_all,
            default,
        },
        errors,
    );
    let is_newtype = serde.transparent
        || matches!(declared, Fields::Unnamed(fields) if fields.unnamed.len() == 1);
    match declared {
        _ if serde.reshaped => Shape::Whole,
        _ if is_newtype => match fields.pop() {
            // A newtype that holds itself would have an endless apply type.
            Some(field)
                if fields.is_empty()
                    && field.codec.is_none()
                    && !types::mentions(&field.ty, &input.ident) =>
            {
                Shape::Newtype {
                    field: Box::new(field),
                    is_alone: declared.len() == 1,
                }
            }
            _ => Shape::Whole,
        },
        Fields::Named(_) => Shape::Struct(fields),
        Fields::Unnamed(_) | Fields::Unit => Shape::Whole,
    }
}

fn enum_shape(
    input: &DeriveInput,
    data: &syn::DataEnum,
    full: &TokenStream,
    errors: &mut Errors,
) -> Shape {
    let container = Serde::parse(&input.attrs, errors);
    let mut is_whole = container.reshaped
        || data
            .variants
            .iter()
            .all(|variant| matches!(variant.fields, Fields::Unit));
    let mut variants = Vec::new();
    for variant in &data.variants {
        Apply::parse(&variant.attrs, Place::Variant, errors);
        let serde = Serde::parse(&variant.attrs, errors);
        is_whole |= serde.reshaped
            || serde.has_codec()
            || serde.skip_serializing
            || serde.skip_deserializing;
        let scope = Scope {
            full,
            generics: &input.generics,
            name: format!("{}__{}", input.ident.unraw(), variant.ident.unraw()),
            rename_all: serde.rename_all.or(&container.rename_all_fields),
            default: None,
        };
        let mut fields = Field::parse_all(&variant.fields, &scope, errors);
        let content = match &variant.fields {
            Fields::Unit => Content::Unit,
            Fields::Named(_) => Content::Struct(fields),
            Fields::Unnamed(declared) if declared.unnamed.len() == 1 && fields.len() == 1 => {
                Content::Newtype(Box::new(fields.remove(0)))
            }
            Fields::Unnamed(declared) => {
                let has_serde_options = declared
                    .unnamed
                    .iter()
                    .any(|field| !attr::settings(&field.attrs, "serde").is_empty());
                is_whole |= has_serde_options || fields.is_empty();
                Content::Tuple(fields.into_iter().map(|field| field.ty).collect())
            }
        };
        let (wire, aliases) = serde.names(
            &variant.ident.unraw().to_string(),
            &container.rename_all,
            RenameRule::apply_to_variant,
        );
        variants.push(Variant {
            ident: variant.ident.clone(),
            docs: attr::docs(&variant.attrs),
            wire,
            aliases,
            content,
        });
    }
    if is_whole {
        Shape::Whole
    } else {
        Shape::Enum(variants)
    }
}

impl Field {
    /// A field with no attributes.
    pub fn plain(ident: &str, wire: &str, ty: Type) -> Self {
        Self {
            member: Member::Named(format_ident!("{ident}")),
            docs: Vec::new(),
            ty,
            wire: wire.to_owned(),
            aliases: Vec::new(),
            flatten: false,
            is_read: true,
            codec: None,
            markers: Vec::new(),
            list_keys_setting: None,
            default: None,
            has_methods: true,
            probe: None,
        }
    }

    /// Leaves out the fields that serde never writes.
    fn parse_all(fields: &Fields, scope: &Scope<'_>, errors: &mut Errors) -> Vec<Self> {
        fields
            .iter()
            .zip(fields.members())
            .filter_map(|(field, member)| Self::parse(field, member, scope, errors))
            .collect()
    }

    fn parse(
        field: &syn::Field,
        member: Member,
        scope: &Scope<'_>,
        errors: &mut Errors,
    ) -> Option<Self> {
        let apply = Apply::parse(&field.attrs, Place::Field, errors);
        let serde = Serde::parse(&field.attrs, errors);
        if serde.skip_serializing {
            return None;
        }
        let (wire, aliases) = serde.names(
            &name_of(&member),
            &scope.rename_all,
            RenameRule::apply_to_field,
        );
        let without_self = |path: &Option<ExprPath>| {
            syn::parse2(types::replace_self(path.as_ref()?, scope.full)).ok()
        };
        let keeps_type = apply.as_is || serde.has_codec() || types::is_indivisible(&field.ty);
        let (list_keys_setting, list_keys) = apply.list_keys.unzip();
        let ty = syn::parse2(types::replace_self(&field.ty, scope.full))
            .unwrap_or_else(|_| field.ty.clone());
        // A constant cannot use generic parameters.
        let is_probed =
            !keeps_type && !types::is_plain(&ty) && !generics::are_in(scope.generics, &ty);
        Some(Self {
            docs: attr::docs(&field.attrs),
            ty,
            wire,
            aliases,
            flatten: serde.flatten,
            is_read: !serde.skip_deserializing,
            codec: keeps_type.then(|| Codec {
                serialize: without_self(&serde.serialize_with),
                deserialize: without_self(&serde.deserialize_with),
            }),
            markers: markers::parse(&field.attrs)
                .into_iter()
                .chain(list_keys.map(Marker::ListKeys))
                .collect(),
            list_keys_setting,
            default: schema_default(field, &member, &serde, scope),
            has_methods: true,
            probe: is_probed.then(|| probe_alias(&scope.name, &name_of(&member))),
            member,
        })
    }

    /// The name in Rust, without `r#`.
    pub fn name(&self) -> String {
        name_of(&self.member)
    }

    /// Whether this looks like the `metadata` that gives its struct `WithMetadata`.
    pub fn is_object_meta(&self) -> bool {
        self.name() == "metadata"
            && self.codec.is_none()
            && !self.flatten
            && types::is_named(&self.ty, &["ObjectMeta"])
    }
}

pub fn probe_alias(owner: &str, field: &str) -> Ident {
    format_ident!("__TypeOf__{owner}__{field}")
}

fn name_of(member: &Member) -> String {
    match member {
        Member::Named(ident) => ident.unraw().to_string(),
        Member::Unnamed(index) => index.to_token_stream().to_string(),
    }
}

fn schema_default(
    field: &syn::Field,
    member: &Member,
    serde: &Serde,
    scope: &Scope<'_>,
) -> Option<SchemaDefault> {
    if let Some((_, json)) = markers::extensions(&field.attrs)
        .into_iter()
        .find(|(name, _)| name.value() == "default")
    {
        return Some(SchemaDefault::Json(json));
    }
    let value = match (schema_default_function(&field.attrs), &scope.default) {
        (Some(function), _) => types::replace_self(quote!(#function()), scope.full),
        (None, Some(container)) => quote!(::core::clone::Clone::clone(&(#container).#member)),
        (None, None) => return None,
    };
    let is_for_the_schema_alone = attr::settings(&field.attrs, "schemars")
        .iter()
        .any(|setting| setting.name == "default" && setting.value.is_some());
    Some(
        if is_for_the_schema_alone && serde.serialize_with.is_none() {
            SchemaDefault::Untyped(value)
        } else {
            SchemaDefault::Value(value)
        },
    )
}
