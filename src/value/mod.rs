//! How the shared walkers see any value: k8s-openapi's types, apply types, derived types and JSON.
//!
//! A type offers its contents through [`AsNode`] and is made through [`Build`]. Everything else
//! (serde, `Debug`, `PartialEq`, `to_apply`, extraction) is written once, against those two.

mod build;
mod canonical;
mod collections;
mod debug;
mod encoder;
mod equality;
mod error;
mod field_bits;
mod flatten;
#[cfg(feature = "client")]
pub(crate) mod flow_yaml;
mod held;
mod int_or_string;
mod json;
mod leaves;
mod node;
mod secrecy;
mod serialize;
mod source;
mod view;
mod whole;
mod wire;

pub(crate) use build::check_type_meta;
pub use build::{
    ApplyStruct, Build, InPlace, Slot, build_default, build_kind, build_struct, build_variant,
    deserialize,
};
pub(crate) use canonical::{Canonical, EXACT_IN_F64};
pub use collections::{MapKey, sorted_as_json};
pub use debug::debug;
pub use equality::equal;
pub(crate) use equality::{hash, same};
pub use error::Error;
pub(crate) use error::Fault;
pub use field_bits::{field_bit, rest_bits};
pub use flatten::{Flatten, Flattened, Offer, offer_variant, offer_whole};
pub use int_or_string::IntOrString64;
pub(crate) use json::{
    holds_empty_container, is_empty_container, items, object_of, recode, retain,
};
pub use node::{AsNode, Enum, List, Node, Object, Struct};
pub(crate) use secrecy::{REDACTED, Secrecy, is_secret_kind};
pub use serialize::serialize;
pub use source::{Name, Source};
pub(crate) use source::{Part, Take, TakeEntry};
pub(crate) use view::Entry;
pub use view::View;
pub(crate) use whole::to_json;
pub use whole::{build_serde, build_with, decode, encode, encode_whole};
pub use wire::{Convert, Wire};
