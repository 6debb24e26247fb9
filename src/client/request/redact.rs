//! Taking a Secret's values out of what the server says about it.
//!
//! Kubernetes itself echoes only what was sent, which can be found. A webhook or a policy can quote the
//! stored value too, so its words are withheld whole.

use k8s_openapi::ByteString;
use kube::core::Status;
use serde_json::{Value, json};

use super::{Body, Target, status};
use crate::value::REDACTED;

/// What follows one of these on a line is an echo of a value, or of its first bytes.
const ECHOES: [&str; 4] = [
    ", got ",
    "<secret contents redacted>",
    "cannot unmarshal ",
    "invalid character ",
];
/// A shorter value is looked for only as a word of its own, or no message would be left to read.
const SHORTEST_INFIX: usize = 4;

const WITHHELD: &str = "its words may quote the Secret, and are only in";

/// The values that a request sends, in each spelling that an answer might echo.
#[derive(Default)]
pub(crate) struct Secrets {
    is_secret: bool,
    /// The longest first.
    spellings: Vec<String>,
}

impl Secrets {
    pub fn new(target: &Target<'_>, body: Option<&Body>) -> Self {
        let mut secrets = Self {
            is_secret: target.is_secret(),
            spellings: Vec::new(),
        };
        if let Some(Body(body)) = body.filter(|_| secrets.is_secret) {
            for value in [
                &body["data"],
                &body["stringData"],
                &body["metadata"]["annotations"],
            ] {
                secrets.add(value);
            }
            secrets.spellings.retain(|spelling| !spelling.is_empty());
            secrets
                .spellings
                .sort_by_key(|spelling| std::cmp::Reverse(spelling.len()));
        }
        secrets
    }

    fn add(&mut self, json: &Value) {
        match json {
            Value::Object(entries) => entries.values().for_each(|value| self.add(value)),
            Value::Array(items) => items.iter().for_each(|item| self.add(item)),
            Value::Number(number) => self.spellings.push(number.to_string()),
            Value::String(text) => {
                let decoded = serde_json::from_value(json.clone())
                    .map(|ByteString(bytes)| String::from_utf8(bytes));
                for text in decoded.into_iter().flatten().chain([text.clone()]) {
                    let quoted = json!(text).to_string();
                    let encoded = json!(ByteString(text.clone().into_bytes()));
                    self.spellings.push(quoted[1..quoted.len() - 1].to_owned());
                    self.spellings.extend(encoded.as_str().map(str::to_owned));
                    self.spellings.push(text.trim().to_owned());
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
    }

    /// The text with no value in it.
    fn scrubbed(&self, text: &str) -> String {
        let text = self
            .spellings
            .iter()
            .fold(text.to_owned(), |text, spelling| without(&text, spelling));
        self.without_echoes(&text)
    }

    /// Returns the status as it was, if words of a webhook or a policy were withheld from it.
    pub fn scrub(&self, status: &mut Status) -> Option<Box<Status>> {
        let ends = status::DENIALS
            .iter()
            .filter_map(|denial| Some(status.message.find(denial)? + denial.len()));
        if let Some(end) = ends.min().filter(|_| self.is_secret) {
            let original = Box::new(status.clone());
            status.message = format!("{}: {WITHHELD} `withheld_status()`", &status.message[..end]);
            status.details = None;
            return Some(original);
        }
        // Kubernetes' own validation and conflicts echo no value, and are read further on. A value that
        // happens to be one of their words must not garble them.
        let is_plain = matches!(status.code, 404 | 409 | 422);
        let causes = status
            .details
            .iter_mut()
            .flat_map(|details| &mut details.causes);
        for text in causes
            .map(|cause| &mut cause.message)
            .chain([&mut status.message])
        {
            *text = if is_plain {
                self.without_echoes(text)
            } else {
                self.scrubbed(text)
            };
        }
        None
    }

    fn without_echoes(&self, text: &str) -> String {
        if !self.is_secret {
            return text.to_owned();
        }
        let cut = |line: &str| match ECHOES
            .iter()
            .filter_map(|echo| Some(line.find(echo)? + echo.len()))
            .min()
        {
            Some(end) => format!("{}{REDACTED}", &line[..end]),
            None => line.to_owned(),
        };
        text.lines().map(cut).collect::<Vec<_>>().join("\n")
    }

    /// serde quotes the value that it could not read.
    pub fn parse_error(&self, error: serde_json::Error) -> serde_json::Error {
        if !self.is_secret {
            return error;
        }
        serde::de::Error::custom(format_args!(
            "the answer does not fit the type, near byte {}",
            error.column()
        ))
    }
}

/// What can be shown of a warning about a Secret. Only a policy's warning says whose it is.
pub(super) fn withhold_warning(warning: &str) -> String {
    let policy = warning.split_once("': ").filter(|(start, _)| {
        start.starts_with("Validation failed for ValidatingAdmissionPolicy '")
    });
    let start = policy.map_or("The server has a warning".to_owned(), |(start, _)| {
        format!("{start}'")
    });
    format!("{start}: {WITHHELD} `withheld_warnings()`")
}

fn without(text: &str, value: &str) -> String {
    let mut kept = String::new();
    let mut rest = 0;
    for (start, _) in text.match_indices(value) {
        let end = start + value.len();
        let is_in_word = text[..start].ends_with(char::is_alphanumeric)
            || text[end..].starts_with(char::is_alphanumeric);
        if value.len() >= SHORTEST_INFIX || !is_in_word {
            kept += &text[rest..start];
            kept += REDACTED;
            rest = end;
        }
    }
    kept + &text[rest..]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::client::fixtures::{body, target};

    #[test]
    fn no_spelling_of_a_value_is_left() {
        let target = target("v1 Secret");
        let sent = body(
            &target,
            &json!({"data": {"a": "aHVudGVyMg=="}, "stringData": {"b": "x\"yz", "c": "no"}}),
        );
        let secrets = Secrets::new(&target, Some(&sent));
        for (said, shown) in [
            ("denied: hunter2 is weak", "denied: *** is weak"),
            ("denied: aHVudGVyMg==, eCJ5eg==", "denied: ***, ***"),
            (r#"denied: "x\"yz""#, r#"denied: "***""#),
            ("no is not known", "*** is not known"),
            (
                ".pin: expected string, got &value.valueUnstructured{Value:7}\n.b: c",
                ".pin: expected string, got ***\n.b: c",
            ),
        ] {
            assert_eq!(secrets.scrubbed(said), shown);
        }
    }
}
