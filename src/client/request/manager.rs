//! The names of field managers.

use crate::client::error::ApplyError;
use crate::fields::manager::{MAX_BYTES, is_printable};
use crate::schema::names::cut_to;

/// Refuses what the server would.
pub(crate) fn validated(name: String) -> Result<String, ApplyError> {
    let cause = match name.chars().find(|&char| !is_printable(char)) {
        Some(char) => format!("U+{:04X} is not printable", u32::from(char)),
        None if name.is_empty() => "it is empty".to_owned(),
        None if name.len() > MAX_BYTES => {
            format!("it has {} bytes, and the limit is {MAX_BYTES}", name.len())
        }
        None => return Ok(name),
    };
    Err(ApplyError::bad_input(format!(
        "{name:?} cannot name a field manager: {cause}"
    )))
}

/// The manager that holds one finalizer and nothing else, so that no other apply can drop it.
pub(crate) fn of_finalizer(manager: &str, finalizer: &str) -> String {
    let name = format!("{manager}/finalizer/{finalizer}");
    if name.len() <= MAX_BYTES {
        return name;
    }
    let suffix = format!("-{:016x}", stored_hash(&name));
    format!("{}{suffix}", cut_to(&name, MAX_BYTES - suffix.len()))
}

/// FNV-1a, written out because the result is stored in objects and so must never change.
pub(crate) fn stored_hash(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_finalizers_manager_is_a_stored_format() {
        let [fits, too_long] = [98, 100].map(|length| "m".repeat(length));
        let accents = "é".repeat(60);
        for (manager, finalizer, expected) in [
            (
                "web",
                "example.com/cleanup",
                "web/finalizer/example.com/cleanup".to_owned(),
            ),
            (
                &fits,
                "example.com/cleanup",
                format!("{fits}/finalizer/example.com/cleanup"),
            ),
            (
                &too_long,
                "example.com/cleanup",
                format!("{too_long}/finalizer/-b01076b9deff64f7"),
            ),
            (
                &accents,
                "a",
                format!("{}-9e609b7c5f9d0b72", "é".repeat(55)),
            ),
        ] {
            assert_eq!(of_finalizer(manager, finalizer), expected);
        }
    }
}
