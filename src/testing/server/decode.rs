//! Reading the whole object of a create, a replace or a patch that is no apply.

use serde_json::Value;

use super::body::Verb;
use super::options::OnUnknownField;
use super::propose::Write;
use crate::testing::catalog::Resource;
use crate::testing::failure::{Cause, Failure, Result, Subject};
use crate::testing::json::{self, text};

impl Write<'_> {
    pub(super) fn decode(&mut self, content: &mut Value) -> Result<()> {
        self.check_type(content)?;
        self.decoded = self
            .resource
            .decode(content)
            .map_err(|why| self.undecodable(&why))?;
        let unknown: Vec<_> = self
            .decoded
            .unknown
            .iter()
            .map(|path| format!("unknown field {path:?}"))
            .collect();
        match self.options.on_unknown_field {
            OnUnknownField::Refuse if !unknown.is_empty() => {
                return Err(
                    self.undecodable(&format!("strict decoding error: {}", unknown.join(", ")))
                );
            }
            OnUnknownField::Warn => self.warnings = unknown,
            _ => {}
        }
        Ok(())
    }

    /// The body of a built-in kind may leave out its type.
    fn check_type(&self, content: &mut Value) -> Result<()> {
        let resource = self.resource;
        for (field, expected) in [
            ("apiVersion", &resource.api_version),
            ("kind", &resource.kind),
        ] {
            match text(&content[field]) {
                found if found == expected => {}
                "" if !resource.is_custom() => json::set(content, &[field], expected.as_str()),
                "" => return Err(self.undecodable(&format!("it has no {field}"))),
                found if resource.is_custom() && (field == "kind" || self.is_patch()) => {
                    let cause = Cause::invalid(field, found, format_args!("must be {expected}"));
                    return Err(Failure::invalid(
                        resource.by_kind(text(&content["metadata"]["name"])),
                        &[cause],
                    ));
                }
                found => {
                    return Err(
                        self.undecodable(&format!("its {field} is {found}, not {expected}"))
                    );
                }
            }
        }
        Ok(())
    }

    fn undecodable(&self, why: &str) -> Failure {
        if self.is_patch() {
            return Failure::invalid(Subject::default(), &[Cause::invalid("patch", "", why)]);
        }
        let Resource { kind, version, .. } = self.resource;
        Failure::bad_request(format_args!(
            "{kind} in version {version:?} cannot be handled as a {kind}: {why}"
        ))
    }

    pub(super) fn is_patch(&self) -> bool {
        matches!(
            self.verb,
            Verb::MergePatch | Verb::JsonPatch | Verb::StrategicPatch
        )
    }
}
