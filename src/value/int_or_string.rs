//! The int-or-string of custom resources.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A value of a CRD's `x-kubernetes-int-or-string` field.
///
/// k8s-openapi's `IntOrString` holds 32 bits, and the server lets a custom resource hold 64.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum IntOrString64 {
    /// A JSON number.
    Int(i64),
    /// A JSON string, even one of digits.
    String(String),
}

impl Serialize for IntOrString64 {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        super::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for IntOrString64 {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        super::deserialize(deserializer)
    }
}
