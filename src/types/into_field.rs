//! What builders accept for a field of each type.

use std::borrow::Cow;

use k8s_openapi::ByteString;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::JSON;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{MicroTime, Time};
use k8s_openapi::apimachinery::pkg::runtime::RawExtension;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use k8s_openapi::jiff::Timestamp;
use serde_json::{Number, Value};

use crate::value::IntOrString64;

/// A value that a builder accepts for a field of type `T`.
///
/// | `T` | accepts, beside `T` itself |
/// |---|---|
/// | `String` | `&str`, `&String`, `Cow<str>` |
/// | `Quantity` | those strings, and integers. A literal beyond `i32` needs a suffix |
/// | `IntOrString` | those strings, `i32` and `u16` |
/// | [`IntOrString64`] | those strings, and `i64` |
/// | `ByteString` | those strings, `Vec<u8>`, `&[u8]` and `&[u8; N]` |
/// | `Time`, `MicroTime` | `jiff::Timestamp` |
/// | `serde_json::Number` | `i64` and `f64`. As in a cast, NaN becomes 0 and infinity saturates |
/// | `serde_json::Value` | those strings, `bool`, `i64` and `f64` |
/// | `RawExtension`, `JSON` | `serde_json::Value` |
/// | `Box<T>` | `T` |
/// | `Option<T>`, a nullable field | what `T` accepts |
#[diagnostic::on_unimplemented(message = "a field of type `{T}` cannot be set from `{Self}`")]
pub trait IntoField<T> {
    /// Converts the value.
    fn into_field(self) -> T;
}

impl<V, T: Accepts<V>> IntoField<T> for V {
    #[inline]
    fn into_field(self) -> T {
        T::accept(self)
    }
}

/// [`IntoField`] from the field's side, which lets the compiler infer the items of `[]`.
#[diagnostic::on_unimplemented(message = "a field of type `{Self}` cannot be set from `{V}`")]
pub trait Accepts<V> {
    fn accept(value: V) -> Self;
}

impl<T> Accepts<T> for T {
    #[inline]
    fn accept(value: T) -> Self {
        value
    }
}

impl<T> Accepts<T> for Box<T> {
    fn accept(value: T) -> Self {
        Self::new(value)
    }
}

impl<T> Accepts<T> for Option<T> {
    fn accept(value: T) -> Self {
        Some(value)
    }
}

macro_rules! accepts {
    ($field:ty: |$value:ident: $($from:ty),+| $convert:expr) => {$(
        impl Accepts<$from> for $field {
            #[inline]
            fn accept($value: $from) -> Self {
                $convert
            }
        }

        impl Accepts<$from> for Option<$field> {
            #[inline]
            fn accept(value: $from) -> Self {
                Some(<$field>::accept(value))
            }
        }
    )+};
}

macro_rules! accepts_strings {
    ($($field:ty: $wrap:expr;)*) => {$(
        accepts!($field: |text: &str, &&str, &String, String, Cow<'_, str>| $wrap(String::accept(text)));
    )*};
}

accepts!(String: |text: &str, &&str, &String| text.to_string());
accepts!(String: |text: Cow<'_, str>| text.into_owned());
accepts_strings! {
    Quantity: Quantity;
    IntOrString: IntOrString::String;
    IntOrString64: IntOrString64::String;
    ByteString: |text: String| ByteString(text.into_bytes());
    Value: Value::String;
}
accepts!(Quantity: |number: i8, i16, i32, i64, isize, u8, u16, u32, u64, usize| Self(number.to_string()));
accepts!(IntOrString: |number: i32| Self::Int(number));
accepts!(IntOrString: |port: u16| Self::Int(port.into()));
accepts!(IntOrString64: |number: i64| Self::Int(number));
accepts!(ByteString: |bytes: Vec<u8>| Self(bytes));
accepts!(ByteString: |bytes: &[u8]| Self(bytes.to_vec()));
accepts!(Time: |time: Timestamp| Self(time));
accepts!(MicroTime: |time: Timestamp| Self(time));
accepts!(Number: |number: i64| number.into());
accepts!(Number: |number: f64| Self::from_f64(number.clamp(f64::MIN, f64::MAX)).unwrap_or_else(|| 0.into()));
accepts!(Value: |value: bool, i64, f64| value.into());
accepts!(RawExtension: |json: Value| Self(json));
accepts!(JSON: |json: Value| Self(json));

impl<const N: usize> Accepts<&[u8; N]> for ByteString {
    fn accept(bytes: &[u8; N]) -> Self {
        Self(bytes.into())
    }
}
