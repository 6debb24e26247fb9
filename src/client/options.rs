//! What a caller can ask of a call. All four builders hold one `Options`.

use std::hash::Hash;

use crate::client::applied::Applied;
use crate::client::applier::Applier;
use crate::client::error::ApplyError;
use crate::client::migrate::Plan;
use crate::client::recreate::Recreate;
use crate::client::request::{Call, Target, target};
use crate::fields::{PathError, PathSet};
use crate::types::Migration;
use crate::value::{AsNode, Node, View};
use crate::walk::resolve;

const IDENTITY: [&str; 7] = [
    ".apiVersion",
    ".kind",
    ".metadata",
    ".metadata.name",
    ".metadata.namespace",
    ".metadata.uid",
    ".metadata.resourceVersion",
];

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub force: bool,
    pub dry_run: bool,
    pub if_absent: bool,
    pub migration: Option<Migration>,
    pub recreate: Option<Recreate>,
    pub initially: Vec<String>,
    pub exclusive: Vec<String>,
}

impl Options {
    pub fn of(applier: &Applier) -> Self {
        Self {
            force: applier.force,
            ..Self::default()
        }
    }

    /// Those that a skip depends on. `None` for `if_absent`, whose skip does not depend on the configuration.
    pub fn for_skip(&self) -> Option<impl Hash> {
        (!self.if_absent).then_some((&self.migration, &self.initially, &self.exclusive))
    }

    /// The call with these options. Fails on one that its endpoint cannot follow.
    pub fn configure<'a>(&self, call: Call<'a>) -> Result<Call<'a>, ApplyError> {
        let subresource = call.target.subresource;
        if !subresource.is_empty() {
            target::check_segment("subresource", subresource)?;
            for (option, is_set) in [
                ("if_absent", self.if_absent),
                ("recreate", self.recreate.is_some()),
                ("initially", !self.initially.is_empty()),
                ("exclusive", !self.exclusive.is_empty()),
            ] {
                if is_set {
                    return Err(ApplyError::bad_input(format!(
                        "`{option}` is for the object itself, and not for the subresource {subresource:?} of {}",
                        call.target.id()
                    )));
                }
            }
        }
        Ok(Call {
            force: self.force,
            dry_run: self.dry_run,
            ..call
        })
    }

    /// What an apply of this configuration takes over and leaves alone. Fails on a path that the kind cannot have.
    pub fn plan<'a>(
        &'a self,
        target: &Target<'a>,
        configuration: &dyn AsNode,
    ) -> Result<Plan<'a>, ApplyError> {
        let configuration = configuration.as_node();
        let mut plan = Plan {
            exclusive: paths_of("exclusive", &self.exclusive, target, &configuration)?,
            initial: paths_of("initially", &self.initially, target, &configuration)?,
            ..Plan::new(*target, self.migration.as_ref())
        };
        if !plan.takes_nothing() {
            let spec = configuration.view().unwrap_or(View::Absent).get("spec");
            plan.lacks_replicas = spec
                .view()
                .is_ok_and(|spec| spec.get("replicas").is_absent());
        }
        Ok(plan)
    }
}

fn paths_of(
    option: &str,
    paths: &[String],
    target: &Target<'_>,
    configuration: &Node<'_>,
) -> Result<PathSet, ApplyError> {
    let mut all = PathSet::default();
    for path in paths {
        // A Secret's `stringData` is sent as `data`.
        let sent = match path
            .strip_prefix(".stringData")
            .filter(|_| target.kind.is("", "Secret"))
        {
            Some(rest) => &format!(".data{rest}"),
            None => path,
        };
        let resolved = match IDENTITY.contains(&path.as_str()) {
            true => Err(PathError::new(
                path,
                "it holds the object's identity".to_owned(),
            )),
            false => resolve(sent, target.kind, configuration),
        };
        all.union(resolved.map_err(|error| ApplyError::BadInput {
            message: format!("cannot use `{option}` for {}: {error}", target.id()),
            source: Some(Box::new(error)),
        })?);
    }
    Ok(all)
}

/// What the builders turn into when they are awaited.
pub(crate) type Pending<'a, K> =
    std::pin::Pin<Box<dyn Future<Output = Result<Applied<K>, ApplyError>> + Send + 'a>>;
