//! Installing a CRD.
//!
//! A CRD is far larger than other objects, and every test of a suite installs the same ones. So the
//! process remembers what its last installs created, and a cluster that would create exactly the
//! same shares that. None of it is ever changed in place.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::Server;
use super::body::{self, Verb};
use super::options::{OnUnknownField, WriteOptions};
use super::route::Target;
use crate::testing::catalog::{Resource, definition};
use crate::testing::failure::{Failure, Result};
use crate::testing::json;
use crate::testing::object::{Form, Object};

const REMEMBERED_INSTALLS: usize = 32;

/// An install that created its CRD.
struct Install {
    crd: CustomResourceDefinition,
    before: Moment,
    stored: Arc<Object>,
    resources: Vec<Arc<Resource>>,
}

/// All that a new object takes from its cluster.
#[derive(PartialEq)]
struct Moment {
    now: Timestamp,
    revision: u64,
    uids: u64,
}

impl Server {
    /// Applies a CRD, by force.
    pub fn install(&mut self, crd: &CustomResourceDefinition) -> Result<()> {
        let name = crd.metadata.name.as_deref().unwrap_or_default();
        if self.store.get(definition::PLURAL, "", name).is_some() {
            return self.apply_definition(json!(crd));
        }
        let before = Moment {
            now: self.now,
            revision: self.store.revision(),
            uids: self.uids,
        };
        if let Some(earlier) = recall(crd, &before) {
            self.check_kind_is_free(&earlier.stored)?;
            self.uids += 1;
            self.catalog.serve(name, earlier.resources.clone());
            self.store
                .put_shared(definition::PLURAL, Arc::clone(&earlier.stored));
            return Ok(());
        }
        self.apply_definition(json!(crd))?;
        if let Some(stored) = self.store.get(definition::PLURAL, "", name) {
            remember(Install {
                crd: crd.clone(),
                before,
                stored,
                resources: self.catalog.defined_by(name).to_vec(),
            });
        }
        Ok(())
    }

    fn apply_definition(&mut self, mut crd: Value) -> Result<()> {
        for field in ["managedFields", "resourceVersion", "uid"] {
            json::take(&mut crd, &["metadata", field]);
        }
        body::normalize(&mut crd)?;
        let resource = self
            .catalog
            .find(definition::API_VERSION, definition::PLURAL);
        let target = Target {
            resource: Arc::clone(resource.ok_or_else(Failure::no_such_resource)?),
            namespace: String::new(),
            name: json::text(&crd["metadata"]["name"]).to_owned(),
            subresource: "",
            form: Form::Metadata,
        };
        let options = WriteOptions {
            manager: "fake-cluster".to_owned(),
            force: true,
            is_dry_run: false,
            on_unknown_field: OnUnknownField::Refuse,
        };
        self.write_body(&target, Verb::Apply, options, crd)
            .map(drop)
    }
}

fn recall(crd: &CustomResourceDefinition, before: &Moment) -> Option<Arc<Install>> {
    let is_same = |install: &&Arc<Install>| install.before == *before && install.crd == *crd;
    installs().iter().find(is_same).cloned()
}

fn remember(install: Install) {
    let mut installs = installs();
    installs.push_front(Arc::new(install));
    installs.truncate(REMEMBERED_INSTALLS);
}

/// The newest comes first.
fn installs() -> MutexGuard<'static, VecDeque<Arc<Install>>> {
    static INSTALLS: Mutex<VecDeque<Arc<Install>>> = Mutex::new(VecDeque::new());
    INSTALLS.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn crd(plural: &str, kind: &str) -> CustomResourceDefinition {
        let schema = json!({"openAPIV3Schema": {"type": "object"}});
        let crd = json!({
            "metadata": {"name": format!("{plural}.example.com")},
            "spec": {
                "group": "example.com",
                "scope": "Cluster",
                "names": {"plural": plural, "kind": kind},
                "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
            },
        });
        serde_json::from_value(crd).unwrap()
    }

    fn server_with(crd: &CustomResourceDefinition) -> Server {
        let mut server = Server::new();
        assert!(server.install(crd).is_ok());
        server
    }

    fn stored(server: &Server, plural: &str) -> Arc<Object> {
        let name = format!("{plural}.example.com");
        server.store.get(definition::PLURAL, "", &name).unwrap()
    }

    #[test]
    fn a_repeated_install_is_shared_and_leaves_the_same_cluster() {
        let [first, second] = [(); 2].map(|()| server_with(&crd("cats", "Cat")));
        assert!(Arc::ptr_eq(
            &stored(&first, "cats"),
            &stored(&second, "cats")
        ));
        assert_eq!(first.uids, second.uids);
        assert_eq!(first.store.revision(), second.store.revision());
        assert!(second.catalog.find("example.com/v1", "cats").is_some());
    }

    #[test]
    fn an_install_of_another_spec_or_at_another_time_is_not_shared() {
        server_with(&crd("dogs", "Dog"));
        let hounds = server_with(&crd("dogs", "Hound"));
        assert_eq!(
            stored(&hounds, "dogs").content["spec"]["names"]["kind"],
            "Hound"
        );

        let mut earlier = Server::new();
        earlier.set_time(Timestamp::UNIX_EPOCH);
        assert!(earlier.install(&crd("dogs", "Dog")).is_ok());
        assert_eq!(
            stored(&earlier, "dogs").meta("creationTimestamp"),
            "1970-01-01T00:00:00Z"
        );
    }

    #[test]
    fn a_repeated_install_is_refused_where_its_kind_is_taken() {
        let hens = crd("hens", "Hen");
        assert!(server_with(&crd("ducks", "Duck")).install(&hens).is_ok());
        assert!(server_with(&crd("ducks", "Hen")).install(&hens).is_err());
    }
}
