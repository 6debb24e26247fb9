//! The documents that say what a cluster serves.

use std::cmp::Reverse;

use kube::core::Version;
use serde_json::{Value, json};

use super::{Catalog, Resource, SCALE};
use crate::testing::generated::MINOR;

const SUBRESOURCE_VERBS: [&str; 3] = ["get", "patch", "update"];

/// `/version`: the release that is chosen on k8s-openapi.
pub(in crate::testing) fn version() -> Value {
    json!({
        "major": "1",
        "minor": MINOR.to_string(),
        "gitVersion": format!("v1.{MINOR}.0"),
        "gitCommit": "",
        "gitTreeState": "",
        "buildDate": "",
        "goVersion": "",
        "compiler": "",
        "platform": "",
    })
}

impl Catalog {
    /// `/api`.
    pub fn core_versions(&self) -> Value {
        json!({"kind": "APIVersions", "versions": self.versions_of(""), "serverAddressByClientCIDRs": []})
    }

    /// `/apis`.
    pub fn group_list(&self) -> Value {
        let groups = self.named_groups().into_iter();
        let groups: Vec<_> = groups.filter_map(|group| self.group(group)).collect();
        json!({"kind": "APIGroupList", "apiVersion": "v1", "groups": groups})
    }

    /// `/apis/GROUP`.
    pub fn group(&self, group: &str) -> Option<Value> {
        let versions: Vec<_> = self
            .versions_of(group)
            .into_iter()
            .map(
                |version| json!({"groupVersion": format!("{group}/{version}"), "version": version}),
            )
            .collect();
        Some(json!({
            "kind": "APIGroup",
            "apiVersion": "v1",
            "name": group,
            "preferredVersion": versions.first()?,
            "versions": versions,
        }))
    }

    /// `/api/v1` and `/apis/GROUP/VERSION`.
    pub fn resource_list(&self, api_version: &str) -> Option<Value> {
        let mut listed = Vec::new();
        for resource in self
            .all()
            .filter(|resource| resource.api_version == api_version)
        {
            listed.push(resource.described(json!({
                "name": resource.plural,
                "singularName": resource.singular(),
                "namespaced": resource.is_namespaced,
                "kind": resource.kind,
            })));
            for (name, body) in resource.subresources() {
                let mut subresource = json!({
                    "name": format!("{}/{name}", resource.plural),
                    "singularName": "",
                    "namespaced": resource.is_namespaced,
                    "kind": body.kind,
                    "verbs": SUBRESOURCE_VERBS,
                });
                if body.api_version != api_version {
                    subresource["group"] = json!(body.group);
                    subresource["version"] = json!(body.version);
                }
                listed.push(subresource);
            }
        }
        (!listed.is_empty()).then(|| {
            json!({"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": api_version, "resources": listed})
        })
    }

    /// All that these groups serve, in one document.
    pub fn aggregated(&self, groups: &[&str]) -> Value {
        let version = |group: &str, version: &str| {
            let resources: Vec<_> = self
                .all()
                .filter(|resource| resource.group == group && resource.version == version)
                .map(|resource| resource.aggregated())
                .collect();
            json!({"version": version, "resources": resources, "freshness": "Current"})
        };
        let items = groups.iter().map(|group| {
            let versions = self.versions_of(group).into_iter();
            let versions: Vec<_> = versions.map(|name| version(group, name)).collect();
            json!({"metadata": {"name": group}, "versions": versions})
        });
        json!({
            "kind": "APIGroupDiscoveryList",
            "apiVersion": "apidiscovery.k8s.io/v2",
            "metadata": {},
            "items": items.collect::<Vec<_>>(),
        })
    }

    /// Every group but the core one.
    pub fn named_groups(&self) -> Vec<&str> {
        let mut groups: Vec<_> = self.all().map(|resource| resource.group.as_str()).collect();
        groups.retain(|group| !group.is_empty());
        groups.sort_unstable();
        groups.dedup();
        groups
    }

    /// The preferred one comes first.
    fn versions_of(&self, group: &str) -> Vec<&str> {
        let resources = self.all().filter(|resource| resource.group == group);
        let mut versions: Vec<_> = resources
            .map(|resource| resource.version.as_str())
            .collect();
        versions.sort_by_cached_key(|version| Reverse(Version::parse(version).priority()));
        versions.dedup();
        versions
    }
}

impl Resource {
    fn singular(&self) -> Value {
        match &self.custom {
            Some(custom) => custom.names["singular"].clone(),
            None => self.kind.to_lowercase().into(),
        }
    }

    /// Each subresource, with the kind of its body.
    fn subresources(&self) -> impl Iterator<Item = (&'static str, &Self)> {
        let scale = self.scale.is_some().then(|| ("scale", &*SCALE));
        scale
            .into_iter()
            .chain(self.has_status.then_some(("status", self)))
    }

    /// Adds what both forms of discovery spell alike.
    fn described(&self, mut description: Value) -> Value {
        let mut verbs = vec![
            "create",
            "delete",
            "deletecollection",
            "get",
            "list",
            "patch",
            "update",
            "watch",
        ];
        verbs.retain(|verb| *verb != "deletecollection" || !self.is("Namespace"));
        description["verbs"] = verbs.into();
        for (field, names) in [
            ("shortNames", self.short_names()),
            ("categories", self.categories()),
        ] {
            if !names.is_empty() {
                description[field] = names.into();
            }
        }
        description
    }

    fn aggregated(&self) -> Value {
        let kind_of =
            |body: &Self| json!({"group": body.group, "version": body.version, "kind": body.kind});
        let subresources: Vec<_> = self.subresources()
            .map(|(name, body)| json!({"subresource": name, "responseKind": kind_of(body), "verbs": SUBRESOURCE_VERBS}))
            .collect();
        self.described(json!({
            "resource": self.plural,
            "singularResource": self.singular(),
            "scope": if self.is_namespaced { "Namespaced" } else { "Cluster" },
            "responseKind": kind_of(self),
            "subresources": subresources,
        }))
    }
}
