//! For every kind that the server can store: apply, extract, apply again, and no value changes.

use futures::future::BoxFuture;
use kube::Resource;
use kube_apply::prelude::*;
use kube_apply::{Applier, Outcome};
use serde_json::{Value, json};

use crate::fixtures::{Setup, values};
use crate::support::{parse, read_json};

include!("../../generated/every_struct.rs");

struct Checker {
    setup: Setup,
    /// By `apiVersion/Kind`, or by `Kind` for all of its versions. A string says why a kind is left out.
    manifests: Value,
    checks: Vec<BoxFuture<'static, Result<(), String>>>,
}

impl Checker {
    fn kind<A: Extract>(&mut self, _: &str) {
        let resource = A::default().api_resource();
        let name = format!("{}/{}", resource.api_version, resource.kind);
        let manifest = self
            .manifests
            .get(&name)
            .or(self.manifests.get(&resource.kind))
            .unwrap_or_else(|| panic!("there is no manifest for {name}"));
        if let Some(reason) = manifest.as_str() {
            return println!("left out: {name}, because {reason}");
        }
        // Versions of one kind share their objects, and cluster-scoped ones are shared with other tests.
        let unique = format!("{}-{}", self.setup.cluster.namespace, self.checks.len());
        let text = manifest
            .to_string()
            .replace("NAMESPACE", &self.setup.cluster.namespace)
            .replace("UNIQUE", &unique);
        let manifest: Value =
            serde_json::from_str(&text.replace("NUMBER", &self.checks.len().to_string())).unwrap();
        let configuration = parse::<A>(manifest.clone())
            .with_name(manifest["metadata"]["name"].as_str().unwrap_or(&unique));
        let applier = self.setup.me.clone();
        self.checks.push(Box::pin(async move {
            check(&applier, configuration)
                .await
                .map_err(|error| format!("{name}: {error}"))
        }));
    }

    fn nested<T: HasApply>(&mut self, _: &str) {}
}

async fn check<A: Extract>(
    applier: &Applier,
    configuration: A,
) -> Result<(), Box<dyn std::error::Error>> {
    let first = applier
        .apply(&configuration.with_labels([("checked", "true")]))
        .await?;
    let mut mine = A::extract(&first.object, "me")?;
    // The server's own controllers may have written a status by now.
    assert_eq!(
        mine.metadata_mut().resource_version.take(),
        first.object.meta().resource_version
    );
    let second = applier.apply(&mine).await?;
    assert_eq!(
        (first.outcome, second.outcome),
        (Outcome::Created, Outcome::Applied)
    );
    assert_eq!(mine.metadata().unwrap().uid, first.object.meta().uid);
    assert_eq!(
        json!(mine)["metadata"]["labels"],
        json!({"checked": "true"})
    );
    assert_eq!(
        written_by_us(values(&second.object)),
        written_by_us(values(&first.object))
    );
    Ok(())
}

/// The server's own controllers write the status of a few kinds, whenever they get to it.
fn written_by_us(mut object: Value) -> Value {
    object["status"].take();
    object
}

#[tokio::test]
async fn applying_the_extraction_changes_no_value_of_any_kind() {
    let mut checker = Checker {
        setup: Setup::new().await,
        manifests: read_json("tests/data/kinds.json"),
        checks: Vec::new(),
    };
    check_every_struct(&mut checker);
    assert!(checker.checks.len() >= 80);
    let mut failures = Vec::new();
    for check in checker.checks {
        failures.extend(check.await.err());
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
