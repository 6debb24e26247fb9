//! A stream of JSON values.

use serde_json::{Deserializer, Value};

use super::{Document, Error, limits, scalar};

pub(super) fn documents(text: &str) -> Result<Vec<Document>, Error> {
    let mut stream = Deserializer::from_str(text).into_iter::<Value>();
    let mut documents = Vec::new();
    let mut line = 1;
    let mut counted = 0;
    loop {
        let start = text.len() - text[stream.byte_offset()..].trim_start().len();
        let Some(value) = stream.next() else {
            return Ok(documents);
        };
        let mut value = value.map_err(explain)?;
        round_trip_numbers(&mut value);
        line += text[counted..start].matches('\n').count();
        counted = start;
        documents.push(Document::new(line, value));
    }
}

fn explain(error: serde_json::Error) -> Error {
    let message = error.to_string();
    if message.starts_with("recursion limit") {
        return Error::at(error.line(), limits::too_deep());
    }
    let cause = message.split(" at line ").next().unwrap_or(&message);
    Error::at(
        error.line(),
        format_args!("invalid JSON in column {}: {cause}", error.column()),
    )
}

fn round_trip_numbers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(round_trip_numbers),
        Value::Object(entries) => entries.values_mut().for_each(round_trip_numbers),
        Value::Number(number) if !number.is_i64() => {
            if let Some(float) = number.as_f64() {
                *value = scalar::float_as_sent(float);
            }
        }
        _ => {}
    }
}
