//! Programs and generated files as users wrote them against each release. They are never edited or
//! regenerated: if one stops compiling or passing, the library has broken its promise.

mod v0_1;
