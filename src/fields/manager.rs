//! What the server allows in a field manager's name.

pub(crate) const MAX_BYTES: usize = 128;

/// `escape_debug` has the same idea of printable as Go, once a letter stands before any combining mark.
pub(crate) fn is_printable(char: char) -> bool {
    if char.is_ascii() {
        return !char.is_ascii_control();
    }
    !char.is_control()
        && !format!("a{char}")
            .escape_debug()
            .to_string()
            .contains("\\u{")
}
