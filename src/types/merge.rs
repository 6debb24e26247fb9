//! Laying one configuration over another.

use super::DynamicApply;
use crate::generated::UNIONS;
use crate::schema::{Schema, Union};
use crate::value::{ApplyStruct, AsNode, Build, Canonical, Name, Node, View};
use crate::walk::{self, Shape};

/// Combines two configurations, as the server would if one were applied over the other.
///
/// ```
/// use kube_apply::api::core::v1::{ContainerApply, EnvVarApply};
/// use kube_apply::prelude::*;
///
/// let variable = |name: &str| EnvVarApply::default().with_name(name);
/// let defaults = ContainerApply::default().with_image("web:1").with_env([variable("A")]);
/// let overrides = ContainerApply::default().with_image("web:2").with_env([variable("B")]);
///
/// let merged = defaults.merge(overrides);
/// assert_eq!(merged.image, Some("web:2".to_owned()));
/// assert_eq!(merged.env, Some(vec![variable("A"), variable("B")]));
/// ```
pub trait Merge: sealed::Sealed {
    /// `self`, with what `overlay` sets laid over it.
    ///
    /// Structs and maps merge by key, keyed lists item by item, and sets by union. Any other list,
    /// an atomic struct or map, and another variant of an enum are replaced whole. Where Kubernetes allows
    /// one of several fields, such as a probe's handlers, the overlay's choice removes the base's.
    #[must_use]
    fn merge(self, overlay: Self) -> Self;
}

mod sealed {
    pub trait Sealed {}
    impl<T: super::ApplyStruct + Default> Sealed for T {}
    impl Sealed for super::DynamicApply {}
}

impl<T: ApplyStruct + AsNode + Build + Clone + Default> Merge for T {
    fn merge(self, overlay: Self) -> Self {
        let shape = AsBuilders(Schema::Deduced);
        walk::merge(&self.as_node(), &overlay.as_node(), shape)
            .unwrap_or_else(|_| merge_by_field(&self, overlay))
    }
}

/// A value whose own serde impls fail cannot be copied. The overlay then keeps that field as it has it.
fn merge_by_field<T: ApplyStruct + Clone>(base: &T, overlay: T) -> T {
    let table = base.table();
    let mut merged = overlay.clone();
    for (index, field) in table
        .fields
        .iter()
        .enumerate()
        .filter(|(index, _)| !base.field(*index).is_absent())
    {
        let shape = AsBuilders(Schema::Struct(table)).field(Name {
            text: field.name,
            place: Some((table, index)),
        });
        let _ = walk::merge_into(
            &base.field(index),
            &overlay.field(index),
            shape,
            &mut |value| merged.fill(index, value),
        );
    }
    merged
}

impl Merge for DynamicApply {
    fn merge(self, overlay: Self) -> Self {
        let shape = AsBuilders(super::ApplyConfiguration::__kind(&overlay).schema);
        let content = walk::merge(&self.as_node(), &overlay.as_node(), shape);
        overlay.with_content(content.expect("JSON and metadata can be read and made again"))
    }
}

/// Divides a value as its builders do. Unlike the server, those keep a built-in type's markers in a
/// custom resource, and know a list of conditions or a set by its Rust type.
#[derive(Clone, Copy)]
pub(super) struct AsBuilders(pub Schema);

impl<'s> Shape<'s> for AsBuilders {
    fn of(self, value: &Node<'_>) -> Self {
        Self(match (self.0, value) {
            (_, value) if value.is_opaque() => Schema::Atomic,
            (Schema::Deduced | Schema::Unknown, Node::Borrowed(View::Struct(value)))
                if !value.table().derived =>
            {
                Schema::Struct(value.table())
            }
            (schema, value) => schema.of(value),
        })
    }

    fn divides_objects(self) -> bool {
        self.0.divides_objects()
    }

    fn list_keys(self) -> Option<Vec<&'s str>> {
        self.0.list_keys()
    }

    fn key_default(self, name: &str) -> Option<Canonical<'static>> {
        self.0.key_default(name)
    }

    fn displaces(self, base: View<'_>, overlay: View<'_>, name: &str) -> bool {
        let Schema::Struct(table) = self.0 else {
            return false;
        };
        let mut unions = UNIONS
            .iter()
            .filter(|(owner, _)| std::ptr::eq(*owner, table));
        unions.any(|(_, union)| union.displaces(base, overlay, name))
    }

    fn field(self, name: Name<'_>) -> Self {
        let derived = name.place.filter(|(table, _)| table.derived);
        let of_builder = derived.and_then(|(table, index)| table.builder_schema(index, None));
        Self(of_builder.unwrap_or_else(|| self.0.field(name)))
    }

    fn item(self) -> Self {
        Self(self.0.item())
    }
}

impl Union {
    fn displaces(&self, base: View<'_>, overlay: View<'_>, name: &str) -> bool {
        let is_set = |field: &str| {
            overlay
                .get(field)
                .view()
                .is_ok_and(|value| !value.is_unset())
        };
        let (field, default, settings) = match *self {
            Self::OneOf(fields) => {
                return fields.contains(&name) && fields.iter().any(|field| is_set(field));
            }
            Self::ChosenBy {
                field,
                default,
                settings,
            } => (field, default, settings),
        };
        let choices = [base.get(field), overlay.get(field)];
        let [old, new] = choices.each_ref().map(|choice| match choice.view() {
            Ok(View::Str(choice)) => Some(choice),
            _ => None,
        });
        let old = old.or(default);
        let allows = |choices: &[&str], choice: Option<&str>| {
            choice.is_some_and(|choice| choices.contains(&choice))
        };
        // An overlay needs to name no choice for a setting of the default one.
        let means_default = || {
            settings.iter().any(|(setting, choices)| {
                is_set(setting) && allows(choices, default) && !allows(choices, old)
            })
        };
        let new = new.or_else(|| default.filter(|_| means_default()));
        let is_forbidden = || {
            settings
                .iter()
                .any(|(setting, choices)| *setting == name && !allows(choices, new))
        };
        new.is_some() && new != old && (name == field || is_forbidden())
    }
}
