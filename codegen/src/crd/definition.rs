//! Finds the kinds that documents define.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use kube_apply_yaml::HELM_HINT;
use serde_json::{Value, json};

use super::budget::Budget;
use super::lower::Lowering;
use super::{Input, kind_name, patch};
use crate::columns::shows_readiness;
use crate::error::{Error, Result};
use crate::model::{Resource, Struct};
use crate::openapi::{Document, Gvk, Node};

/// Schemas with these prefixes are the ones that kube-apply has built in.
const BUILT_IN: [&str; 3] = [
    "io.k8s.api.",
    "io.k8s.apiextensions-apiserver.",
    "io.k8s.kube-aggregator.",
];

/// One served version of one kind.
pub(crate) struct Definition {
    pub gvk: Gvk,
    /// The kind, and then its nested structs.
    pub structs: Vec<Struct>,
    origin: String,
}

impl Definition {
    pub fn resource_mut(&mut self) -> Option<&mut Resource> {
        self.structs.first_mut()?.kind.as_mut()?.resource.as_mut()
    }
}

pub(crate) struct Definitions<'a> {
    /// The names of the wanted kinds. With none, all are wanted.
    only: &'a BTreeSet<String>,
    /// Every served kind, wanted or not.
    pub found: BTreeSet<Gvk>,
    /// A line for each patch that was passed over.
    pub notes: Vec<String>,
    by_kind: BTreeMap<Gvk, Definition>,
    /// That of the input that is being read.
    budget: Budget,
}

impl<'a> Definitions<'a> {
    pub fn new(only: &'a BTreeSet<String>) -> Self {
        Self {
            only,
            found: BTreeSet::new(),
            notes: Vec::new(),
            by_kind: BTreeMap::new(),
            budget: Budget::for_input(0),
        }
    }

    pub fn add(&mut self, input: &Input) -> Result<()> {
        self.budget = Budget::for_input(input.size());
        for document in input.objects()? {
            self.add_document(&document, &input.name)
                .map_err(|error| Error::at(&input.name, error))?;
        }
        Ok(())
    }

    /// Sorted by group, version and kind.
    pub fn into_vec(self) -> Vec<Definition> {
        self.by_kind.into_values().collect()
    }

    fn add_document(&mut self, document: &Value, file: &str) -> Result<()> {
        if document["kind"] == "CustomResourceDefinition" {
            self.add_crd(document, file)
        } else if document["openapi"].is_string() && document["components"]["schemas"].is_object() {
            self.add_openapi(Document(document), file)
        } else if document["swagger"].is_string() {
            Err(Error::new(
                "this is an OpenAPI v2 document; fetch /openapi/v3/apis/GROUP/VERSION instead",
            ))
        } else {
            Ok(())
        }
    }

    fn add_crd(&mut self, crd: &Value, file: &str) -> Result<()> {
        let api_version = &crd["apiVersion"];
        let name = crd["metadata"]["name"].as_str().unwrap_or("(no name)");
        if patch::is_patch(crd) {
            self.notes.push(format!(
                "{file}: CRD {name} has no spec.group and no spec.names.kind, so it was passed over as a kustomize patch; {}",
                patch::REMEDY
            ));
            return Ok(());
        }
        let added = match api_version.as_str() {
            Some("apiextensions.k8s.io/v1") => {
                self.add_versions(&crd["spec"], file).map_err(|error| {
                    match patch::may_be_patch(crd) {
                        true => Error::new(format_args!(
                            "{error}; if this is a kustomize patch, then {}",
                            patch::REMEDY
                        )),
                        false => error,
                    }
                })
            }
            Some("apiextensions.k8s.io/v1beta1") => Err(Error::new(
                "apiextensions.k8s.io/v1beta1 was removed in Kubernetes 1.22; use the project's apiextensions.k8s.io/v1 manifest",
            )),
            _ => Err(Error::at(
                "apiVersion",
                format_args!("expected apiextensions.k8s.io/v1, found {api_version}"),
            )),
        };
        // A fault in a vendor's other kinds is no reason to refuse the wanted one.
        let kind = crd["spec"]["names"]["kind"].as_str();
        if kind.is_some_and(|kind| !self.wants(|name| kind_name::may_match(name, kind))) {
            return Ok(());
        }
        added.map_err(|error| Error::at(format_args!("CRD {name}"), error))
    }

    fn wants(&self, is_named: impl Fn(&str) -> bool) -> bool {
        self.only.is_empty() || self.only.iter().any(|name| is_named(name))
    }

    /// Records that the inputs have this kind, and tells whether it is wanted.
    fn find(&mut self, gvk: &Gvk) -> bool {
        self.found.insert(gvk.clone());
        self.wants(|name| kind_name::matches(name, gvk))
    }

    fn add_versions(&mut self, spec: &Value, file: &str) -> Result<()> {
        let group = dns_name(&spec["group"], "spec.group", ".-")?;
        let kind = dns_label(&spec["names"]["kind"], "spec.names.kind")?;
        let plural = dns_label(&spec["names"]["plural"], "spec.names.plural")?;
        let namespaced = match spec["scope"].as_str() {
            Some("Namespaced") => true,
            Some("Cluster") => false,
            _ => {
                return Err(Error::at(
                    "spec.scope",
                    format_args!("expected Namespaced or Cluster, found {}", spec["scope"]),
                ));
            }
        };
        // Only a CRD that was created as v1beta1 can have this, and only such a one may lack a schema.
        let preserves_everything = spec["preserveUnknownFields"] == true;
        let anything = json!({"type": "object"});
        let versions = spec["versions"]
            .as_array()
            .filter(|versions| !versions.is_empty());
        for (index, version) in versions
            .ok_or_else(|| Error::at("spec.versions", "expected a list of versions"))?
            .iter()
            .enumerate()
        {
            let path = format!("spec.versions[{index}]");
            match version["served"] {
                Value::Bool(true) => {}
                Value::Bool(false) => continue,
                _ => {
                    return Err(Error::at(
                        format_args!("{path}.served"),
                        "expected true or false",
                    ));
                }
            }
            let name = dns_label(&version["name"], &format!("{path}.name"))?;
            let gvk = Gvk {
                group: group.to_owned(),
                version: name.to_owned(),
                kind: kind.to_owned(),
            };
            if !self.find(&gvk) {
                continue;
            }
            let path = format!("{path}.schema.openAPIV3Schema");
            let schema = match &version["schema"]["openAPIV3Schema"] {
                Value::Null if preserves_everything => &anything,
                Value::Null => return Err(Error::at(path, "a served version needs a schema")),
                schema => schema,
            };
            let subresources = ["scale", "status"]
                .into_iter()
                .filter(|name| version["subresources"][name].is_object());
            let resource = Resource {
                plural: plural.to_owned(),
                namespaced,
                subresources: subresources.map(str::to_owned).collect(),
                has_readiness_column: has_readiness_column(version),
                object: None,
            };
            let structs = Lowering::new(None, preserves_everything, &mut self.budget).kind(
                &gvk,
                resource,
                &Node::new(schema, path)?,
            )?;
            self.insert(Definition {
                gvk,
                structs,
                origin: file.to_owned(),
            })?;
        }
        Ok(())
    }

    fn add_openapi(&mut self, document: Document<'_>, file: &str) -> Result<()> {
        for served in document.kinds()? {
            if BUILT_IN
                .iter()
                .any(|prefix| served.schema_name.starts_with(prefix))
                || !self.find(&served.gvk)
            {
                continue;
            }
            let gvk = served.gvk;
            let place = format!("components.schemas.{}", served.schema_name);
            dns_name(&gvk.group.as_str().into(), &place, ".-")?;
            for label in [&gvk.version, &gvk.kind, &served.resource.plural] {
                dns_label(&label.as_str().into(), &place)?;
            }
            let structs = Lowering::new(Some(document), false, &mut self.budget).kind(
                &gvk,
                served.resource,
                &document.schema(served.schema_name)?,
            )?;
            self.insert(Definition {
                gvk,
                structs,
                origin: file.to_owned(),
            })?;
        }
        Ok(())
    }

    fn insert(&mut self, mut definition: Definition) -> Result<()> {
        // Two definitions that differ only in their columns give the same types, and so do not conflict.
        let known = self.by_kind.get_mut(&definition.gvk);
        if let (Some(known), Some(new)) = (
            known.and_then(Definition::resource_mut),
            definition.resource_mut(),
        ) {
            known.has_readiness_column |= new.has_readiness_column;
            new.has_readiness_column = known.has_readiness_column;
        }
        match self.by_kind.entry(definition.gvk.clone()) {
            Entry::Vacant(vacant) => drop(vacant.insert(definition)),
            Entry::Occupied(known) if known.get().structs == definition.structs => {}
            Entry::Occupied(known) => {
                let Gvk {
                    group,
                    version,
                    kind,
                } = known.key();
                let origin = &known.get().origin;
                return Err(Error::new(format_args!(
                    "{origin} has a different definition of {kind} in {group}/{version}; keep only one of the two"
                )));
            }
        }
        Ok(())
    }
}

fn has_readiness_column(version: &Value) -> bool {
    let columns = version["additionalPrinterColumns"].as_array();
    columns
        .into_iter()
        .flatten()
        .filter_map(|column| column["name"].as_str().zip(column["jsonPath"].as_str()))
        .any(|(name, json_path)| shows_readiness(name, json_path))
}

fn dns_label<'a>(json: &'a Value, place: &str) -> Result<&'a str> {
    match dns_name(json, place, "-")? {
        label if label.starts_with(|first: char| first.is_ascii_alphabetic()) => Ok(label),
        label => Err(Error::at(
            place,
            format_args!("{label:?} must start with a letter"),
        )),
    }
}

/// These names become parts of identifiers and URLs.
fn dns_name<'a>(json: &'a Value, place: &str, punctuation: &str) -> Result<&'a str> {
    match json.as_str() {
        Some(name) if name.contains("{{") => Err(Error::at(place, HELM_HINT)),
        Some(name)
            if !name.is_empty()
                && name
                    .chars()
                    .all(|char| char.is_ascii_alphanumeric() || punctuation.contains(char)) =>
        {
            Ok(name)
        }
        _ => Err(Error::at(
            place,
            format_args!("expected a name of letters, digits and {punctuation:?}, found {json}"),
        )),
    }
}
