//! [`AsNode`] and [`Build`] for scalars and k8s-openapi's leaf types.
//!
//! `#[inline]` keeps code for the types that a program never uses out of its build.

use k8s_openapi::ByteString;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    JSON, JSONSchemaPropsOrArray, JSONSchemaPropsOrBool, JSONSchemaPropsOrStringArray,
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{FieldsV1, MicroTime, Time};
use k8s_openapi::apimachinery::pkg::runtime::RawExtension;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use serde_json::{Number, Value};

use super::IntOrString64;
use super::{AsNode, Build, Error, Node, Source, View, build_serde};

/// Implements both traits from two expressions: the view of a value, and the value of a source.
/// Further items of `Build` may follow in braces.
macro_rules! leaf {
    ($($leaf:ty),+: |$value:ident| $view:expr, |$source:ident| $build:expr) => {$(
        leaf!($leaf: |$value| $view, |$source| $build, {});
    )+};
    ($leaf:ty: |$value:ident| $view:expr, |$source:ident| $build:expr, { $($more:tt)* }) => {
        impl AsNode for $leaf {
            #[inline]
            fn as_node(&self) -> Node<'_> {
                let $value = self;
                $view.into()
            }
        }

        impl Build for $leaf {
            #[inline]
            fn build($source: &Source<'_>) -> Result<Self, Error> {
                $build
            }

            $($more)*
        }
    };
}

impl AsNode for &str {
    #[inline]
    fn as_node(&self) -> Node<'_> {
        View::Str(self).into()
    }
}

leaf!(String: |text| View::Str(text), |source| match source.view {
    View::Str(text) => Ok(text.to_owned()),
    other => Err(Error::expected("a string", other)),
}, {
    const IS_TEXT: bool = true;

    #[inline]
    fn zero() -> Option<Self> {
        Some(Self::new())
    }
});

leaf!(bool: |flag| View::Bool(*flag), |source| match source.view {
    View::Bool(flag) => Ok(flag),
    other => Err(Error::expected("a boolean", other)),
});

leaf!(i8, i16, i32, isize: |number| View::Int(*number as i64), |source| integer(source.view));
leaf!(u8, u16, u32, usize: |number| View::Uint(*number as u64), |source| integer(source.view));
leaf!(i64: |number| View::Int(*number), |source| integer(source.view));
leaf!(u64: |number| View::Uint(*number), |source| integer(source.view));
leaf!(f32: |number| View::F32(*number), |source| float(source.view).map(|number| number as f32));
leaf!(f64: |number| View::F64(*number), |source| float(source.view));

leaf!(Number: |number| View::of_number(number), |source| match Value::build(source)? {
    Value::Number(number) => Ok(number),
    _ => Err(Error::expected("a number", source.view)),
});

leaf!(Quantity: |quantity| View::Str(&quantity.0), |source| match source.view {
    View::Str(text) => Ok(Self(text.to_owned())),
    // Manifests often say `cpu: 1`, and the server accepts it.
    other => Number::build(source).map(|number| Self(number.to_string())).map_err(|_| Error::expected("a quantity", other)),
}, {
    #[inline]
    fn zero() -> Option<Self> {
        Some(Self("0".to_owned()))
    }
});

macro_rules! int_or_string {
    ($($leaf:ident)*) => {$(
        leaf!($leaf: |value| match value {
            Self::Int(number) => View::Int(i64::from(*number)),
            Self::String(text) => View::Str(text),
        }, |source| match source.view {
            View::Str(text) => Ok(Self::String(text.to_owned())),
            View::Int(_) | View::Uint(_) | View::F64(_) => integer(source.view).map(Self::Int),
            other => Err(Error::expected("an integer or a string", other)),
        });
    )*};
}
int_or_string!(IntOrString IntOrString64);

macro_rules! encoded_as_text {
    ($($leaf:ident as $view:ident, $expected:literal;)*) => {$(
        leaf!($leaf: |value| View::$view(value), |source| match source.view {
            View::$view(value) => Ok(value.clone()),
            // serde's own message would show a part of the value.
            View::Str(_) => build_serde(source).map_err(|_| Error::message($expected)),
            other => Err(Error::expected("a string", other)),
        });
    )*};
}
encoded_as_text! {
    Time as Time, "expected a time such as 2006-01-02T15:04:05Z";
    MicroTime as MicroTime, "expected a time such as 2006-01-02T15:04:05.000000Z";
}

leaf!(ByteString: |bytes| View::Bytes(bytes), |source| match source.view {
    View::Bytes(bytes) => Ok(bytes.clone()),
    View::Str(text) => from_base64(text),
    other => Err(Error::expected("a string", other)),
}, {
    #[inline]
    fn zero() -> Option<Self> {
        Some(Self(Vec::new()))
    }
});

/// Passes over line breaks, as Go's decoder does. serde's own message would show a part of the value.
fn from_base64(text: &str) -> Result<ByteString, Error> {
    super::decode(&text.replace(['\r', '\n'], "").into())
        .map_err(|_| Error::message("expected base64"))
}

leaf!(RawExtension, FieldsV1, JSON: |json| json.0.as_node(), |source| Value::build(source).map(Self));

leaf!(
    JSONSchemaPropsOrArray, JSONSchemaPropsOrBool, JSONSchemaPropsOrStringArray:
    |union| Node::serialized(union),
    |source| {
        let union = build_serde(source)?;
        // k8s-openapi passes over unknown fields, which would hide a typo.
        check_nothing_dropped(source.view, Node::serialized(&union).view()?)?;
        Ok(union)
    }
);

fn check_nothing_dropped(given: View<'_>, kept: View<'_>) -> Result<(), Error> {
    if let (View::List(given), View::List(kept)) = (given, kept) {
        return given
            .items()
            .zip(kept.items())
            .try_for_each(|(given, kept)| check_nothing_dropped(given.view()?, kept.view()?));
    }
    given.for_each_entry(|name, node| {
        let given = node.view()?;
        match kept.entry(name.text) {
            Some(kept) if !kept.node.is_absent() => check_nothing_dropped(given, kept.node.view()?),
            _ if given.is_unset() => Ok(()),
            _ => Err(Error::unknown_field()),
        }
        .map_err(|error| error.in_field(name.text))
    })
}

fn integer<T: TryFrom<i128>>(view: View<'_>) -> Result<T, Error> {
    let wide = match view {
        View::Int(number) => number.into(),
        View::Uint(number) => number.into(),
        View::F64(number) if number.fract() == 0.0 => number as i128,
        other => return Err(Error::expected("an integer", other)),
    };
    T::try_from(wide).map_err(|_| {
        Error::message(format_args!(
            "the integer does not fit in {}",
            std::any::type_name::<T>()
        ))
    })
}

fn float(view: View<'_>) -> Result<f64, Error> {
    match view {
        View::Int(number) => Ok(number as f64),
        View::Uint(number) => Ok(number as f64),
        View::F32(number) => Ok(number.into()),
        View::F64(number) => Ok(number),
        other => Err(Error::expected("a number", other)),
    }
}
