//! The trait impls of generated types. Generated files only list their fields, so that the traits
//! can change without breaking a file that a user has committed.
//!
//! Every method is `#[inline]`: machine code is made only in programs that use the type.

/// `Serialize`, `Debug` and `PartialEq`, through the shared walkers.
#[doc(hidden)]
#[macro_export]
macro_rules! __apply_traits {
    ([$($generics:tt)*] $apply:ty $(where $($bounds:tt)*)?) => {
        impl<$($generics)*> $crate::__private::v1::Single for $apply $(where $($bounds)*)? {}

        impl<$($generics)*> $crate::__private::v1::serde::Serialize for $apply $(where $($bounds)*)? {
            fn serialize<__S: $crate::__private::v1::serde::Serializer>(&self, serializer: __S) -> ::core::result::Result<__S::Ok, __S::Error> {
                $crate::__private::v1::serialize(self, serializer)
            }
        }

        impl<$($generics)*> ::core::fmt::Debug for $apply $(where $($bounds)*)? {
            #[inline]
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                $crate::__private::v1::debug(self, f)
            }
        }

        impl<$($generics)*> ::core::cmp::PartialEq for $apply $(where $($bounds)*)? {
            #[inline]
            fn eq(&self, other: &Self) -> ::core::primitive::bool {
                $crate::__private::v1::equal(self, other)
            }
        }
    };
}

/// Everything that an apply struct needs beside its builders. Fields come with their index in the
/// table; the one after `..` holds undeclared entries.
#[doc(hidden)]
#[macro_export]
macro_rules! __apply_struct {
    (kind $apply:ident, $($fields:tt)*) => {
        $crate::__apply_struct!(@fields $apply, $($fields)*);
    };
    (@fields $apply:ident, $table:ident; $($index:literal $field:ident)* $(.. $rest_index:literal $rest:ident)?) => {
        $crate::__apply_traits!([] $apply);
        $crate::__mark_field!(@each $apply [$($field)*] $($field)*);

        impl $crate::__private::v1::AsNode for $apply {
            #[inline]
            fn as_node(&self) -> $crate::__private::v1::Node<'_> {
                $crate::__private::v1::Node::Borrowed($crate::__private::v1::View::Struct(self))
            }
        }

        impl $crate::__private::v1::Struct for $apply {
            #[inline]
            fn table(&self) -> &'static $crate::__private::v1::Table {
                &$table
            }

            #[inline]
            fn field(&self, index: usize) -> $crate::__private::v1::Node<'_> {
                match index {
                    $($index => $crate::__private::v1::AsNode::as_node(&self.$field),)*
                    $($rest_index => $crate::__private::v1::AsNode::as_node(&self.$rest),)?
                    _ => $crate::__private::v1::Node::ABSENT,
                }
            }

            #[inline]
            fn set_fields(&self) -> u64 {
                0 $(| $crate::__private::v1::field_bit($index, self.$field.is_some()))*
                    $(| $crate::__private::v1::rest_bits(&self.$rest))?
            }
        }

        impl $crate::__private::v1::ApplyStruct for $apply {
            #[inline]
            fn fill(&mut self, index: usize, _source: &$crate::__private::v1::Source<'_>) -> Result<(), $crate::__private::v1::Error> {
                match index {
                    $($index => $crate::__private::v1::Slot::fill(&mut self.$field, _source),)*
                    _ => Ok(()),
                }
            }

            $(
                #[inline]
                fn offer(&mut self, _: usize, offer: &$crate::__private::v1::Offer<'_>) -> Result<bool, $crate::__private::v1::Error> {
                    <$crate::__private::v1::BTreeMap<_, _> as $crate::__private::v1::Flatten>::offer(&mut self.$rest, offer)
                }
            )?
        }
    };
    ($apply:ident, $($fields:tt)*) => {
        $crate::__apply_struct!(@fields $apply, $($fields)*);

        impl $crate::__private::v1::Build for $apply {
            const IN_PLACE: ::core::option::Option<$crate::__private::v1::InPlace<Self>> = $crate::__private::v1::InPlace::FROM_DEFAULT;

            #[inline]
            fn build(source: &$crate::__private::v1::Source<'_>) -> Result<Self, $crate::__private::v1::Error> {
                $crate::__private::v1::build_default(source)
            }
        }

        impl<'de> $crate::__private::v1::serde::Deserialize<'de> for $apply {
            fn deserialize<D: $crate::__private::v1::serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $crate::__private::v1::deserialize(deserializer)
            }
        }
    };
}

/// Marks a struct that has one of the two fields of a condition. The brackets hold all its fields.
#[doc(hidden)]
#[macro_export]
macro_rules! __mark_field {
    (@each $apply:ident $all:tt $($field:ident)*) => {
        $($crate::__mark_field!($apply $all $field);)*
    };
    ($apply:ident $all:tt type_) => {
        impl $crate::__private::v1::HasTypeField for $apply {
            type Outcome = $crate::__private::v1::OutcomeIf<{ $crate::__mark_field!(@is_text $apply type_) }>;
        }
    };
    ($apply:ident [$($field:ident)*] status) => {
        impl $crate::__private::v1::HasStatusField for $apply {
            type Outcome = $crate::__private::v1::OutcomeIf<{ true $(& $crate::__mark_field!(@fits $apply $field))* }>;
        }
    };
    ($apply:ident $all:tt $other:ident) => {};
    (@fits $apply:ident status) => { $crate::__mark_field!(@is_text $apply status) };
    (@fits $apply:ident reason) => { $crate::__mark_field!(@is_text $apply reason) };
    (@fits $apply:ident message) => { $crate::__mark_field!(@is_text $apply message) };
    (@fits $apply:ident $other:ident) => { true };
    (@is_text $apply:ident $field:ident) => {
        $crate::__private::v1::holds_any_text(|item: &$apply| &item.$field)
    };
}

/// Lets the walkers read a k8s-openapi struct through the table of its apply type.
#[doc(hidden)]
#[macro_export]
macro_rules! __full_struct {
    ($full:path => $apply:ident, $table:ident; $($index:literal $field:ident)*) => {
        impl $crate::__private::v1::AsNode for $full {
            #[inline]
            fn as_node(&self) -> $crate::__private::v1::Node<'_> {
                $crate::__private::v1::Node::Borrowed($crate::__private::v1::View::Struct(self))
            }
        }

        impl $crate::__private::v1::Struct for $full {
            #[inline]
            fn table(&self) -> &'static $crate::__private::v1::Table {
                &$table
            }

            #[inline]
            fn field(&self, index: usize) -> $crate::__private::v1::Node<'_> {
                $table.stored(index, match index {
                    $($index => $crate::__private::v1::AsNode::as_node(&self.$field),)*
                    _ => $table.type_meta_field(index),
                })
            }
        }

        impl $crate::HasApply for $full {
            type Apply = $apply;

            #[inline]
            fn to_apply(&self) -> $apply {
                $crate::__private::v1::copy_writable(self)
            }
        }
    };
}

/// `Default`, `Build` and `Deserialize` for a struct whose `apiVersion` and `kind` are fixed.
#[doc(hidden)]
#[macro_export]
macro_rules! __type_meta {
    ($apply:ident, $api_version:expr, $kind:expr; $($field:ident)*) => {
        impl $apply {
            #[inline]
            fn __blank() -> Self {
                Self {
                    api_version: ::core::option::Option::None,
                    kind: ::core::option::Option::None,
                    $($field: ::core::default::Default::default(),)*
                }
            }

            #[inline]
            fn __set_type_meta(&mut self) {
                self.api_version = ::core::option::Option::Some(::std::string::String::from($api_version));
                self.kind = ::core::option::Option::Some(::std::string::String::from($kind));
            }
        }

        impl ::core::default::Default for $apply {
            #[inline]
            fn default() -> Self {
                let mut blank = Self::__blank();
                blank.__set_type_meta();
                blank
            }
        }

        // Embedded in another object, a kind has its type meta only if the source does.
        impl $crate::__private::v1::Build for $apply {
            #[inline]
            fn build(source: &$crate::__private::v1::Source<'_>) -> ::core::result::Result<Self, $crate::__private::v1::Error> {
                let mut built = Self::__blank();
                $crate::__private::v1::build_kind(&mut built, source, &$api_version, &$kind).map(|()| built)
            }
        }

        impl<'de> $crate::__private::v1::serde::Deserialize<'de> for $apply {
            fn deserialize<D: $crate::__private::v1::serde::Deserializer<'de>>(deserializer: D) -> ::core::result::Result<Self, D::Error> {
                let mut built: Self = $crate::__private::v1::deserialize(deserializer)?;
                built.__set_type_meta();
                ::core::result::Result::Ok(built)
            }
        }
    };
}

/// The traits of a kind that can be applied. Each name after a `;` is a method of `Kind` to call.
#[doc(hidden)]
#[macro_export]
macro_rules! __apply_kind {
    ($apply:ident, $origin:ident $table:ident, $plural:literal, $scope:ident, $live:ident $object:ty $(, $status:ident)? $(; $with:ident)*) => {
        $crate::__apply_kind!(@impl $apply, $live $object, $crate::__private::v1::Kind::generated(
            &$table,
            $plural,
            $crate::__private::v1::Scope::$scope,
            $crate::__private::v1::TypeOrigin::$origin,
        )$(.$with())* $(, $status)?);
    };
    (@impl $apply:ident, $live:ident $object:ty, $kind:expr, status) => {
        $crate::__apply_kind!(@impl $apply, $live $object, $kind.with_status());

        impl $crate::ExtractStatus for $apply {}
    };
    (@impl $apply:ident, $live:ident $object:ty, $kind:expr) => {
        impl $crate::ApplyConfiguration for $apply {
            type Object = $object;

            #[inline]
            fn __kind(&self) -> $crate::__private::v1::Kind<'_> {
                <Self as $crate::Extract>::__static_kind()
            }

            #[inline]
            fn __live(object: &$object) -> $crate::__private::v1::Live<'_> {
                $crate::__private::v1::Live::$live(object)
            }

            #[inline]
            fn __extract(
                &self,
                object: &$object,
                manager: &str,
                subresource: &str,
            ) -> ::core::result::Result<Self, $crate::ExtractError> {
                <Self as $crate::Extract>::__extract_from(object, manager, subresource, false)
            }
        }

        impl $apply {
            /// Takes the place of `MaybeKind`'s function of this name.
            #[inline]
            fn __kind_if_any() -> ::core::option::Option<$crate::__private::v1::Kind<'static>> {
                ::core::option::Option::Some(<Self as $crate::Extract>::__static_kind())
            }
        }

        impl $crate::Extract for $apply {
            #[inline]
            fn __static_kind() -> $crate::__private::v1::Kind<'static> {
                $kind
            }

            #[inline]
            fn __fields_mut(&mut self) -> &mut dyn $crate::__private::v1::ApplyStruct {
                self
            }
        }
    };
}

/// The metadata builders.
#[doc(hidden)]
#[macro_export]
macro_rules! __with_metadata {
    ($apply:ident) => {
        impl $crate::WithMetadata for $apply {
            $crate::__is_namespaced!();

            #[inline]
            fn __metadata(
                &self,
            ) -> &::core::option::Option<$crate::__private::v1::ObjectMetaApply> {
                &self.metadata
            }

            #[inline]
            fn __metadata_mut(
                &mut self,
            ) -> &mut ::core::option::Option<$crate::__private::v1::ObjectMetaApply> {
                &mut self.metadata
            }
        }
    };
}

/// `WithMetadata::__is_namespaced`, for a struct that may or may not be a kind.
#[doc(hidden)]
#[macro_export]
macro_rules! __is_namespaced {
    () => {
        #[inline]
        fn __is_namespaced(&self) -> ::core::option::Option<::core::primitive::bool> {
            #[allow(unused_imports)]
            use $crate::__private::v1::MaybeKind as _;
            $crate::__private::v1::is_namespaced(Self::__kind_if_any())
        }
    };
}
