//! Programs and generated files as users wrote them against each release. They are never edited or
//! regenerated: if one stops compiling or passing, the library has broken its promise.

#[rustfmt::skip]
mod v0_1;
#[rustfmt::skip]
mod v0_1_shapes;
#[rustfmt::skip]
mod v0_2;
