//! How the shared walkers see any value: k8s-openapi's types, apply types, derived types and JSON.
//!
//! A type offers its contents through [`Read`] and is made through [`Build`]. Everything else
//! (serde, `Debug`, `PartialEq`, `to_apply`, extraction) is written once, against those two.

mod build;
mod collections;
mod debug;
mod equal;
mod error;
mod field_bits;
mod flatten;
mod key;
mod leaves;
mod node;
mod schema;
mod serialize;
mod source;
mod view;
mod whole;

pub(crate) use build::check_type_meta;
pub use build::{
    ApplyStruct, Build, InPlace, Slot, build_default, build_kind, build_struct, build_variant,
    deserialize,
};
pub use collections::{MapKey, sorted_as_json};
pub use debug::debug;
pub use equal::equal;
pub use error::Error;
pub(crate) use error::Fault;
pub use field_bits::field_bit;
pub use flatten::{Flatten, Flattened, Offer, offer_variant, offer_whole};
pub(crate) use key::{EXACT_IN_F64, ItemKey, KeyFields, Scalar};
pub use node::{Enum, List, Node, Object, Read, Struct};
pub use schema::{Field, Schema, Table};
pub use serialize::serialize;
pub use source::{Name, Source};
pub(crate) use view::Entry;
pub use view::View;
pub use whole::{build_serde, build_with, decode, encode, encode_with};
