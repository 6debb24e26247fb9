//! What is stored in a parent and its members: kubectl's ApplySet (KEP-3659), and two annotations
//! of ours. None of it may ever change. No I/O.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use kube::core::ObjectMeta;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::schema::ObjectId;

const ID: &str = "applyset.kubernetes.io/id";
const TOOLING: &str = "applyset.kubernetes.io/tooling";
const KINDS: &str = "applyset.kubernetes.io/contains-group-kinds";
const NAMESPACES: &str = "applyset.kubernetes.io/additional-namespaces";
const MEMBERS: &str = "kube-apply/members";
/// A member's label, and its annotation.
pub(super) const PART_OF: &str = "applyset.kubernetes.io/part-of";
pub(super) const PARENT: &str = "kube-apply/parent";

/// What a parent says of its set.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Record {
    pub id: String,
    /// The tooling, without its version.
    pub tool: String,
    pub extent: Extent,
    /// A hash of the members that the last run to claim it wanted.
    pub members: String,
}

/// Where the members of a set can be.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Extent {
    /// Each as [`group_kind`] spells it.
    pub kinds: BTreeSet<String>,
    /// With the parent's own.
    pub namespaces: BTreeSet<String>,
}

fn hash(text: &str) -> String {
    URL_SAFE_NO_PAD.encode(Sha256::digest(text))
}

pub(super) fn set_id(parent: &ObjectId) -> String {
    let [name, namespace] = [parent.name(), parent.namespace()].map(Option::unwrap_or_default);
    let text = [name, namespace, parent.kind(), parent.group()].join(".");
    format!("applyset-{}-v1", hash(&text))
}

/// The manager that writes the record.
pub(super) fn manager_of_parent(manager: &str) -> String {
    format!("{manager}-applyset")
}

/// `KIND.GROUP`, or the kind alone in the core group.
pub(super) fn group_kind(object: &ObjectId) -> String {
    match object.group() {
        "" => object.kind().to_owned(),
        group => format!("{}.{group}", object.kind()),
    }
}

/// The group and the kind.
pub(super) fn split_group_kind(text: &str) -> (&str, &str) {
    let (kind, group) = text.split_once('.').unwrap_or((text, ""));
    (group, kind)
}

/// `KIND.GROUP/NAMESPACE/NAME`.
pub(super) fn spelled(object: &ObjectId) -> String {
    let [name, namespace] = [object.name(), object.namespace()].map(Option::unwrap_or_default);
    format!("{}/{namespace}/{name}", group_kind(object))
}

pub(super) fn members_hash<'a>(members: impl Iterator<Item = &'a ObjectId>) -> String {
    let sorted: BTreeSet<_> = members.collect();
    hash(
        &sorted
            .into_iter()
            .map(|id| spelled(id) + "\n")
            .collect::<String>(),
    )
}

pub(super) fn entry<'a>(map: &'a Option<BTreeMap<String, String>>, key: &str) -> Option<&'a str> {
    map.as_ref()?.get(key).map(String::as_str)
}

pub(super) fn parent_of(member: &ObjectMeta) -> Option<ObjectId> {
    let (kind, rest) = entry(&member.annotations, PARENT)?.split_once('/')?;
    let ((group, kind), (namespace, name)) = (split_group_kind(kind), rest.split_once('/')?);
    let namespace = Some(namespace).filter(|namespace| !namespace.is_empty());
    Some(ObjectId::new(group, kind, namespace, Some(name)))
}

impl Record {
    /// `None` if the object is no set's parent.
    pub fn of(parent: &ObjectMeta) -> Option<Self> {
        let annotation = |key| entry(&parent.annotations, key).unwrap_or_default();
        let list = |key| {
            let items = annotation(key).split(',').map(str::trim);
            items.filter(|item| !item.is_empty()).map(str::to_owned)
        };
        let tooling = annotation(TOOLING);
        Some(Self {
            id: entry(&parent.labels, ID)?.to_owned(),
            tool: tooling
                .rsplit_once('/')
                .unzip()
                .0
                .unwrap_or(tooling)
                .to_owned(),
            extent: Extent {
                kinds: list(KINDS).collect(),
                namespaces: list(NAMESPACES).chain(parent.namespace.clone()).collect(),
            },
            members: annotation(MEMBERS).to_owned(),
        })
    }

    /// The labels and the annotations of a parent in this namespace.
    pub fn to_metadata(&self, namespace: Option<&str>) -> [Value; 2] {
        let Extent { kinds, namespaces } = &self.extent;
        let joined = |items: &BTreeSet<String>, but: Option<&str>| {
            let items = items.iter().map(String::as_str);
            Vec::from_iter(items.filter(|item| Some(*item) != but)).join(",")
        };
        let annotations = json!({
            TOOLING: format!("{}/v1", self.tool),
            KINDS: joined(kinds, None),
            NAMESPACES: joined(namespaces, namespace),
            MEMBERS: self.members,
        });
        [json!({ID: self.id}), annotations]
    }

    /// The same for a merge patch that takes the record off.
    pub fn removal() -> [Value; 2] {
        let annotations = json!({TOOLING: null, KINDS: null, NAMESPACES: null, MEMBERS: null});
        [json!({ID: null}), annotations]
    }
}

impl Extent {
    pub fn add(&mut self, member: &ObjectId) {
        self.kinds.insert(group_kind(member));
        self.namespaces
            .extend(member.namespace().map(str::to_owned));
    }

    pub fn union(&self, other: &Self) -> Self {
        Self {
            kinds: &self.kinds | &other.kinds,
            namespaces: &self.namespaces | &other.namespaces,
        }
    }

    pub fn holds(&self, member: &ObjectId) -> bool {
        self.kinds.contains(&group_kind(member))
            && member
                .namespace()
                .is_none_or(|it| self.namespaces.contains(it))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(group: &str, kind: &str, namespace: Option<&str>, name: &str) -> ObjectId {
        ObjectId::new(group, kind, namespace, Some(name))
    }

    #[test]
    fn a_sets_id_is_kubectls() {
        for (parent, expected) in [
            (
                id("", "Secret", Some("default"), "shop"),
                "deGdy9cO9XA_cS6jkZBQNNHCB9v4eVtcTMJd6JKtoOg",
            ),
            (
                id("", "ConfigMap", Some("default"), "shop"),
                "eJnHvE2GWb1x7cuOigFbmWy6kz3rLjS9N8VMrZGS2Os",
            ),
            (
                id("example.com", "Fleet", None, "main"),
                "sERkZ1cJfDWAKb7ZVkpW6DhrscVz7ZbIf3JIsSn7VCg",
            ),
        ] {
            assert_eq!(set_id(&parent), format!("applyset-{expected}-v1"));
        }
    }

    #[test]
    fn a_parent_is_read_back_from_its_members() {
        for (parent, text) in [
            (
                id("", "ConfigMap", Some("default"), "shop"),
                "ConfigMap/default/shop",
            ),
            (
                id("example.com", "Fleet", None, "main"),
                "Fleet.example.com//main",
            ),
        ] {
            assert_eq!(spelled(&parent), text);
            let member = ObjectMeta {
                annotations: Some([(PARENT.to_owned(), text.to_owned())].into()),
                ..ObjectMeta::default()
            };
            assert_eq!(parent_of(&member), Some(parent));
        }
    }
}
