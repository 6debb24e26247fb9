//! Where kube-apply is in the user's crate, which may have renamed it.

use proc_macro_crate::{FoundCrate, crate_name};
use quote::format_ident;
use syn::{Path, parse_quote};

pub fn find() -> Path {
    let name = match crate_name("kube-apply") {
        Ok(FoundCrate::Name(name)) => format_ident!("{name}"),
        Ok(FoundCrate::Itself) | Err(_) => format_ident!("kube_apply"),
    };
    parse_quote!(::#name)
}
