//! Kubernetes' rules for names.

/// The group and the version. The core group is `""`.
pub(crate) fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

/// Letters and digits, with these marks allowed between them.
pub(crate) fn is_word(text: &str, marks: &[char]) -> bool {
    let is_allowed = |char: char| char.is_ascii_alphanumeric() || marks.contains(&char);
    !text.is_empty() && text.chars().all(is_allowed) && text.trim_matches(marks) == text
}

/// Whether this is `VERSION` or `GROUP/VERSION`, and so safe in a URL.
pub(crate) fn is_api_version(text: &str) -> bool {
    text.splitn(2, '/').all(|part| is_word(part, &['.', '-']))
}

pub(crate) fn is_label_value(text: &str) -> bool {
    text.is_empty() || (text.len() <= 63 && is_word(text, &['-', '_', '.']))
}

/// The longest start of `text` that fits. `str::floor_char_boundary` needs a newer Rust than kube 4 does.
pub(crate) fn cut_to(text: &str, bytes: usize) -> &str {
    let mut starts = (0..=bytes.min(text.len())).rev().map(|end| text.get(..end));
    starts.find_map(|start| start).unwrap_or_default()
}
