//! One version of a kind, and how its objects are read.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use kube::core::GroupVersion;
use serde_json::Value;

use super::definition;
use crate::testing::builtin::{self, Decoded, Rules};
use crate::testing::failure::{Failure, Result, Subject};
use crate::testing::generated::Kind;
use crate::testing::json::{self, text};
use crate::testing::object::Object;
use crate::testing::schema::Link;

pub(in crate::testing) struct Resource {
    pub group: String,
    pub version: String,
    pub api_version: String,
    pub kind: String,
    pub plural: String,
    /// Where the objects are stored. For a custom resource it is also the CRD's name.
    pub collection: String,
    pub is_namespaced: bool,
    pub has_status: bool,
    pub scale: Option<ScalePaths>,
    pub schema: Link,
    pub custom: Option<Custom>,
}

/// Where an object has what its `Scale` shows.
pub(in crate::testing) struct ScalePaths {
    pub wanted: Vec<String>,
    pub observed: Vec<String>,
    pub selector: Option<Vec<String>>,
}

/// What only a CRD says.
pub(in crate::testing) struct Custom {
    /// Its `spec.names`, with their defaults.
    pub names: Value,
    pub stored_api_version: String,
    /// The schema of each apiVersion, served or not.
    pub schemas: Arc<BTreeMap<String, Link>>,
    pub converts_by_webhook: bool,
    pub selectable_fields: Vec<String>,
}

impl Resource {
    pub(super) fn built_in(kind: &Kind) -> Self {
        let (group, version, kind, plural, is_namespaced, subresources, schema) = *kind;
        Self {
            group: group.to_owned(),
            version: version.to_owned(),
            api_version: GroupVersion::gv(group, version).api_version(),
            kind: kind.to_owned(),
            plural: plural.to_owned(),
            // Without the group, because the two kinds named Event are one to the server.
            collection: plural.to_owned(),
            is_namespaced,
            has_status: subresources.contains(&"status"),
            scale: subresources.contains(&"scale").then(|| ScalePaths {
                wanted: json::split_path("spec.replicas"),
                observed: json::split_path("status.replicas"),
                selector: Some(json::split_path("spec.selector")),
            }),
            schema: Link::built_in(schema),
            custom: None,
        }
    }

    pub fn is_custom(&self) -> bool {
        self.custom.is_some()
    }

    /// Whether this is the built-in kind of this name.
    pub fn is(&self, kind: &str) -> bool {
        !self.is_custom() && self.kind == kind
    }

    pub fn list_kind(&self) -> String {
        match &self.custom {
            Some(custom) => text(&custom.names["listKind"]).to_owned(),
            None => format!("{}List", self.kind),
        }
    }

    pub fn stored_api_version(&self) -> &str {
        let custom = self.custom.as_ref();
        custom.map_or(&self.api_version, |custom| &custom.stored_api_version)
    }

    /// An object, as most errors name it.
    pub fn by_plural<'a>(&'a self, name: &'a str) -> Subject<'a> {
        Subject {
            kind: &self.plural,
            ..self.by_kind(name)
        }
    }

    pub fn by_kind<'a>(&'a self, name: &'a str) -> Subject<'a> {
        Subject {
            name,
            group: &self.group,
            kind: &self.kind,
        }
    }

    pub fn rules(&self) -> Rules {
        Rules::of(self.schema.name())
    }

    /// Makes of a body what the server does on reading it.
    pub fn decode(&self, content: &mut Value) -> Result<Decoded, String> {
        if self.is_custom() {
            let mut found = Decoded::default();
            self.schema.prune(content, &mut found.unknown)?;
            self.schema.fill_defaults(content);
            return Ok(found);
        }
        let found = builtin::read(&self.schema, content)?;
        if self.is(definition::KIND) {
            definition::set_defaults(content);
        }
        Ok(found)
    }

    /// A stored object as this version shows it. A custom resource is cleaned on every read.
    pub fn read<'a>(&self, stored: &'a Object) -> Result<Cow<'a, Object>> {
        let stored_at = text(&stored.content["apiVersion"]);
        if self.is("Event") && stored_at != self.api_version {
            let mut event = stored.clone();
            builtin::convert_event(&mut event.content, &self.api_version);
            self.decode(&mut event.content)
                .map_err(Failure::unclassified)?;
            return Ok(Cow::Owned(event));
        }
        self.check_convertible(stored_at)?;
        let Some(custom) = &self.custom else {
            let mut object = Cow::Borrowed(stored);
            if self.is_defaulted_on_read() {
                builtin::fill_defaults(&self.schema, &mut object.to_mut().content);
            }
            return Ok(object);
        };
        let mut object = stored.clone();
        let content = &mut object.content;
        let own_schema = custom.schemas.get(stored_at).unwrap_or(&self.schema);
        own_schema
            .prune(content, &mut Vec::new())
            .map_err(Failure::unclassified)?;
        own_schema.fill_defaults(content);
        if stored_at != self.api_version {
            json::set(content, &["apiVersion"], self.api_version.as_str());
            self.schema
                .prune(content, &mut Vec::new())
                .map_err(Failure::unclassified)?;
        }
        Ok(Cow::Owned(object))
    }

    /// Only a CRD with no webhook has versions that differ in nothing but their schemas.
    pub fn check_convertible(&self, api_version: &str) -> Result<()> {
        let only_renames = self
            .custom
            .as_ref()
            .is_some_and(|custom| !custom.converts_by_webhook);
        if only_renames || api_version == self.api_version {
            return Ok(());
        }
        Err(Failure::not_modelled(format_args!(
            "the conversion of {} between {api_version} and {}",
            self.plural, self.api_version
        )))
    }
}
