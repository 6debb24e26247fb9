//! How `--object` and `--only` name a kind: `Kind`, `version/Kind` or `group/version/Kind`.

use std::collections::BTreeSet;

use crate::error::{Error, Result};
use crate::openapi::Gvk;

pub(crate) fn matches(name: &str, gvk: &Gvk) -> bool {
    format!("/{}", in_full(gvk)).ends_with(&format!("/{name}"))
}

/// Whether `name` could match a kind whose group and version are not known.
pub(super) fn may_match(name: &str, kind: &str) -> bool {
    name.rsplit('/').next() == Some(kind)
}

/// Fails unless `name` matches kinds of exactly one group.
pub(crate) fn check(name: &str, found: &BTreeSet<Gvk>) -> Result<()> {
    let matching: Vec<_> = found.iter().filter(|gvk| matches(name, gvk)).collect();
    let Some(first) = matching.first() else {
        return Err(Error::new(format_args!(
            "there is no such kind; the inputs define {}",
            listed(found)
        )));
    };
    if matching.iter().any(|gvk| gvk.group != first.group) {
        return Err(Error::new(format_args!(
            "several groups have this kind; name it as group/version/Kind, from {}",
            listed(matching)
        )));
    }
    Ok(())
}

fn in_full(gvk: &Gvk) -> String {
    format!("{}/{}", gvk.api_version(), gvk.kind)
}

fn listed<'a>(kinds: impl IntoIterator<Item = &'a Gvk>) -> String {
    let names: Vec<_> = kinds.into_iter().map(in_full).collect();
    names.join(", ")
}
