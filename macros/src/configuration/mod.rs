//! `configuration!`.

mod expand;
mod parse;

pub use expand::expand;
pub use parse::Input;
