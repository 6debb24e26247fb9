//! From a configuration to the full type.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use serde_path_to_error::{Error, Path, Segment};

/// Reads `json`, with a zero value for each required field that it lacks.
///
/// Only serde knows which fields have a default of their own, and it names one missing field at a time.
pub(super) fn with_zero_values<K: DeserializeOwned>(mut json: Value) -> Result<K, String> {
    let mut read = serde_path_to_error::deserialize(&json);
    loop {
        let error = match read {
            Ok(object) => return Ok(object),
            Err(error) => error,
        };
        read = fill(&mut json, &error).ok_or_else(|| format!(".{error}"))?;
    }
}

type Read<K> = Result<K, Error<serde_json::Error>>;

/// Gives the missing field the zero value that its type takes, and reads again.
fn fill<K: DeserializeOwned>(
    json: &mut Value,
    error: &Error<serde_json::Error>,
) -> Option<Read<K>> {
    let name = missing_field(error)?;
    if at(json, error.path())?.get(&name).is_some() {
        // It is missing further down, where serde has lost the path.
        return None;
    }
    let parent = error.path().to_string();
    let place = if error.path().iter().len() == 0 {
        name.clone()
    } else {
        format!("{parent}.{name}")
    };
    // A struct can be read from a list too, so `{}` comes first.
    [json!(""), json!(0), json!(false), json!({}), json!([])]
        .into_iter()
        .find_map(|zero| {
            at(json, error.path())?
                .as_object_mut()?
                .insert(name.clone(), zero);
            let read: Read<K> = serde_path_to_error::deserialize(&*json);
            let is_refused = read.as_ref().is_err_and(|next| {
                missing_field(next).is_none()
                    && [&parent, &place].contains(&&next.path().to_string())
            });
            (!is_refused).then_some(read)
        })
}

fn missing_field(error: &Error<serde_json::Error>) -> Option<String> {
    let text = error.inner().to_string();
    Some(
        text.strip_prefix("missing field `")?
            .strip_suffix('`')?
            .to_owned(),
    )
}

fn at<'a>(json: &'a mut Value, path: &Path) -> Option<&'a mut Value> {
    path.iter().try_fold(json, |value, step| match step {
        Segment::Seq { index } => value.get_mut(index),
        Segment::Map { key } | Segment::Enum { variant: key } => value.get_mut(key),
        Segment::Unknown => None,
    })
}
