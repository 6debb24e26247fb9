//! The bytes of an apply. The server reads them as YAML, which not all JSON is.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};
use serde_json::{Map, Value};

/// Flow-style YAML, which is JSON too unless a key is very long.
pub(crate) fn apply_patch(body: &Value) -> serde_json::Result<Vec<u8>> {
    let mut out = Vec::new();
    write_yaml(body, &mut out).map(|()| out)
}

fn write_yaml(json: &Value, out: &mut Vec<u8>) -> serde_json::Result<()> {
    match json {
        Value::Object(entries) => write_yaml_object(entries, out),
        Value::Array(items) => {
            out.push(b'[');
            for (index, item) in items.iter().enumerate() {
                out.extend((index > 0).then_some(b','));
                write_yaml(item, out)?;
            }
            out.push(b']');
            Ok(())
        }
        scalar => scalar.serialize(&mut Serializer::with_formatter(out, YamlSafe)),
    }
}

fn write_yaml_object(entries: &Map<String, Value>, out: &mut Vec<u8>) -> serde_json::Result<()> {
    /// YAML looks only 1,024 characters ahead for the colon, unless a `?` announces the key.
    const LONGEST_IMPLICIT_KEY: usize = 1000;
    out.push(b'{');
    for (index, (key, value)) in entries.iter().enumerate() {
        out.extend((index > 0).then_some(b','));
        let start = out.len();
        key.serialize(&mut Serializer::with_formatter(&mut *out, YamlSafe))?;
        if out.len() - start > LONGEST_IMPLICIT_KEY {
            out.splice(start..start, *b"? ");
        }
        out.push(b':');
        write_yaml(value, out)?;
    }
    out.push(b'}');
    Ok(())
}

/// YAML refuses some of these characters, and folds others into a space as line breaks.
pub(crate) fn is_unsafe_in_yaml(char: char) -> bool {
    matches!(
        char,
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
    )
}

struct YamlSafe;

impl Formatter for YamlSafe {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        writer: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        if fragment.bytes().all(|byte| byte < 0x7f) {
            return writer.write_all(fragment.as_bytes());
        }
        for piece in fragment.split_inclusive(is_unsafe_in_yaml) {
            match piece.char_indices().next_back() {
                Some((at, last)) if is_unsafe_in_yaml(last) => {
                    write!(writer, "{}\\u{:04x}", &piece[..at], u32::from(last))?
                }
                _ => writer.write_all(piece.as_bytes())?,
            }
        }
        Ok(())
    }
}
