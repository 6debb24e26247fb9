//! The options of a write.

use http::Method;
use http::header::USER_AGENT;

use crate::fields::manager::MAX_BYTES;
use crate::testing::Request;
use crate::testing::failure::{Cause, Failure, Result, Subject};
use crate::testing::metadata::validate_manager;

pub(super) struct WriteOptions {
    pub manager: String,
    pub force: bool,
    pub is_dry_run: bool,
    pub on_unknown_field: OnUnknownField,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum OnUnknownField {
    Ignore,
    Warn,
    Refuse,
}

impl WriteOptions {
    pub fn of(request: &Request, is_apply: bool) -> Result<Self> {
        let mut causes = Vec::new();
        let manager = request.parameter("fieldManager");
        match &manager {
            Some(manager) => causes.extend(validate_manager("fieldManager", manager)),
            None if is_apply => {
                let message = "Required value: is required for apply patch";
                causes.push(Cause::new("FieldValueRequired", "fieldManager", message));
            }
            None => {}
        }
        let force = request.flag("force");
        if force.is_some() && !is_apply && request.method() == Method::PATCH {
            causes.push(Cause::forbidden(
                "force",
                "may not be specified for non-apply patch",
            ));
        }
        let is_dry_run = is_dry_run(request, &mut causes);
        let on_unknown_field = match request.parameter("fieldValidation").as_deref() {
            None | Some("Warn") => OnUnknownField::Warn,
            Some("Ignore") => OnUnknownField::Ignore,
            Some("Strict") => OnUnknownField::Refuse,
            Some(other) => {
                causes.push(Cause::unsupported(
                    "fieldValidation",
                    other,
                    &["", "Ignore", "Strict", "Warn"],
                ));
                OnUnknownField::Refuse
            }
        };
        check(request, &causes)?;
        Ok(Self {
            manager: manager.unwrap_or_else(|| manager_of_agent(request.header(USER_AGENT))),
            force: force == Some(true),
            is_dry_run,
            on_unknown_field,
        })
    }
}

/// Refuses a request whose options have these faults.
pub(super) fn check(request: &Request, causes: &[Cause]) -> Result<()> {
    let kind = match request.method().as_str() {
        "POST" => "CreateOptions",
        "PUT" => "UpdateOptions",
        "PATCH" => "PatchOptions",
        "DELETE" => "DeleteOptions",
        _ => "ListOptions",
    };
    let options = Subject {
        name: "",
        group: "meta.k8s.io",
        kind,
    };
    Failure::unless_valid(options, causes)
}

pub(super) fn is_dry_run(request: &Request, causes: &mut Vec<Cause>) -> bool {
    let values = request.dry_run();
    if values.iter().any(|value| value != "All") {
        causes.push(Cause::unsupported("dryRun", &values, &["All"]));
    }
    !values.is_empty()
}

/// A query parameter that must be a whole number.
pub(super) fn number(request: &Request, name: &str) -> Result<Option<i64>> {
    let parsed = request.parameter(name).map(|text| text.parse()).transpose();
    parsed.map_err(|error| Failure::bad_request(format_args!("invalid {name}: {error}")))
}

fn manager_of_agent(agent: &str) -> String {
    match agent.split('/').next() {
        None | Some("") => "unknown".to_owned(),
        Some(product) => product.chars().take(MAX_BYTES).collect(),
    }
}
