//! `Applier::apply_scale`.

use k8s_openapi::api::autoscaling::v1::Scale;
use serde_json::json;
use tracing::Instrument;

use crate::client::applied::Applied;
use crate::client::applier::Applier;
use crate::client::error::ApplyError;
use crate::client::options::{Options, Pending};
use crate::client::request::{Body, Call, MERGE_PATCH, Progress, Reply};
use crate::fields::{Operation, Owner};
use crate::generated::api::autoscaling::v1::{ScaleApply, ScaleSpecApply};
use crate::types::{ApplyConfiguration, WithMetadata};

/// How the server fails an apply to a custom resource's scale, once it has found no conflict.
const CANNOT_APPLY_SCALE: &str = "request to convert CR to an invalid group/version";

/// A change of scale that is sent when it is awaited.
#[derive(Debug)]
#[must_use = "an apply is sent only when it is awaited"]
pub struct ApplyScale<'a, A> {
    applier: &'a Applier,
    configuration: &'a A,
    replicas: i32,
    options: Options,
}

impl Applier {
    /// Sets the number of replicas through the `scale` subresource, and returns the `Scale`.
    ///
    /// Of the configuration, only the name, namespace, uid and resourceVersion are used.
    ///
    /// A custom resource is scaled by a patch, once its owners and uid are checked. The server
    /// records no owner for a patch to 0, or of replicas that nobody owned.
    pub fn apply_scale<'a, A: ApplyConfiguration>(
        &'a self,
        configuration: &'a A,
        replicas: i32,
    ) -> ApplyScale<'a, A> {
        ApplyScale {
            applier: self,
            configuration,
            replicas,
            options: Options::of(self),
        }
    }
}

impl<A: ApplyConfiguration> ApplyScale<'_, A> {
    /// Sets whether the replicas are taken from their owners.
    pub fn force(mut self, force: bool) -> Self {
        self.options.force = force;
        self
    }

    /// Has the server check everything and store nothing.
    pub fn dry_run(mut self) -> Self {
        self.options.dry_run = true;
        self
    }

    async fn send(self) -> Result<Applied<Scale>, ApplyError> {
        let Self {
            configuration,
            replicas,
            ..
        } = self;
        let (kind, progress) = (configuration.__kind(), Progress::default());
        let call = self.applier.call_for(&kind, configuration, &progress)?;
        let call = self.options.configure(call.at("scale"))?;

        let mut scale =
            ScaleApply::default().with_spec(ScaleSpecApply::default().with_replicas(replicas));
        WithMetadata::metadata_mut(&mut scale).resource_version = configuration
            .metadata()
            .and_then(|metadata| metadata.resource_version.clone());
        let body = Body::new(&scale, &call.target)?;
        let sent = async {
            match scale_to(&call, &body).await {
                Err(error) => Err(call.truest_error(&body, error).await),
                scaled => scaled,
            }
        };
        call.compared(sent.instrument(call.span("apply_scale")).await?)
    }
}

async fn scale_to(call: &Call<'_>, body: &Body) -> Result<Reply, ApplyError> {
    if call.target.kind.is_built_in() {
        match call.apply(body).await {
            Err(conflict) if conflicts_only_with(&conflict, is_stand_in) => {}
            done => return done,
        }
    }
    loop {
        let live = call.get_subresource().await?.metadata;
        body.check_version(&live, &call.target)?;
        match scale_at_version(call, &body.pinned_to(&live)).await {
            Err(error) if body.version().is_none() => call.retries.after(error).await?,
            result => return result,
        }
    }
}

/// The server makes this owner up for replicas that nobody owns. A real one has no subresource.
fn is_stand_in(owner: &Owner) -> bool {
    owner.manager == "before-first-apply" && owner.subresource.as_deref() == Some("scale")
}

fn conflicts_only_with(error: &ApplyError, is_harmless: impl Fn(&Owner) -> bool) -> bool {
    matches!(error, ApplyError::Conflict { conflicts, .. } if conflicts.iter().all(|conflict| is_harmless(&conflict.owner)))
}

/// `body` is pinned, so what is forced or patched is the version whose owners were checked.
///
/// The server cannot apply a custom resource's scale, but it checks the owners before it fails. A
/// merge patch checks neither owners nor uid.
async fn scale_at_version(call: &Call<'_>, body: &Body) -> Result<Reply, ApplyError> {
    if call.target.kind.is_built_in() {
        return match call.apply(body).await {
            Err(conflict) if conflicts_only_with(&conflict, is_stand_in) => {
                call.forced(true).apply(body).await
            }
            done => done,
        };
    }
    let our_last_patch = Owner {
        manager: call.target.manager.to_owned(),
        operation: Operation::Update,
        subresource: Some("scale".to_owned()),
    };
    match call.apply(body).await {
        Err(conflict)
            if conflicts_only_with(&conflict, |owner| {
                is_stand_in(owner) || *owner == our_last_patch
            }) => {}
        Err(error)
            if error
                .status()
                .is_some_and(|status| status.message.contains(CANNOT_APPLY_SCALE)) => {}
        result => return result,
    }
    let patch =
        json!({"metadata": {"resourceVersion": body.version()}, "spec": body.0.get("spec")});
    call.patch(MERGE_PATCH, &patch).await
}

impl<'a, A: ApplyConfiguration> IntoFuture for ApplyScale<'a, A> {
    type Output = Result<Applied<Scale>, ApplyError>;
    type IntoFuture = Pending<'a, Scale>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.send())
    }
}
