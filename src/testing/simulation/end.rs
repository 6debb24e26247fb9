//! The objects at the end of a run, and how they differ from those that are expected.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::{self, Write};

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use crate::testing::FakeCluster;
use crate::testing::json::{self, text};
use crate::testing::object::Object;
use crate::testing::schema::Schema;
use crate::testing::server::CONTROLLER_MANAGER;

/// These tell of a run's history.
const NOT_COMPARED: [&str; 2] = ["events", "leases"];
/// What the server writes.
const SERVERS_OWN: [&str; 6] = [
    ".metadata.name",
    ".metadata.uid",
    ".metadata.resourceVersion",
    ".metadata.generation",
    ".metadata.creationTimestamp",
    ".metadata.annotations.deprecated.daemonset.template.generation",
];
const MOST_LINES: usize = 30;

/// An object's name. One that the server generated is known only by its prefix, and a `*`.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Name {
    collection: String,
    kind: String,
    namespace: String,
    name: String,
}

/// An object's values that are no containers, by the steps of their paths.
type Leaves = BTreeMap<Vec<String>, Value>;

pub(super) struct End(BTreeMap<Name, Vec<Leaves>>);

pub(super) struct Expected<'a> {
    objects: BTreeMap<Name, Vec<Leaves>>,
    /// The names that both runs with no fault had. Any other may be random.
    steady: BTreeSet<Name>,
    /// The kinds, each with a namespace, that had such a random name.
    random: BTreeSet<Name>,
    /// The paths in which those two runs differed.
    unsteady: BTreeMap<Name, Vec<Vec<String>>>,
    ignored: &'a [String],
}

impl Name {
    pub fn of(collection: &str, object: &Object) -> Self {
        let prefix = text(object.meta("generateName"));
        let is_generated = !prefix.is_empty() && object.name().len() == prefix.len().min(58) + 5;
        Self {
            collection: collection.to_owned(),
            kind: text(&object.content["kind"]).to_owned(),
            namespace: object.namespace().to_owned(),
            name: match is_generated {
                true => format!("{prefix}*"),
                false => object.name().to_owned(),
            },
        }
    }

    fn any(&self) -> Self {
        Self {
            name: "*".to_owned(),
            ..self.clone()
        }
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} {}{slash}{}", self.kind, self.namespace, self.name)
    }
}

impl End {
    pub fn of(cluster: &FakeCluster) -> Self {
        let server = cluster.server();
        let all = || server.store().all();
        let uids = all().map(|(collection, object)| (object.uid(), Name::of(collection, object)));
        let mut walk = Walk {
            uids: uids.collect(),
            path: Vec::new(),
            leaves: Leaves::new(),
        };
        let mut objects = BTreeMap::<_, Vec<_>>::new();
        for (collection, object) in all().filter(|(it, _)| !NOT_COMPARED.contains(it)) {
            let resource = server.resource_of(collection, object);
            let is_custom = resource.is_none_or(|resource| resource.is_custom());
            let mut entries = object.entries.iter();
            let has_own_status = is_custom
                || entries.any(|it| it.subresource == "status" && it.manager != CONTROLLER_MANAGER);
            let schema = resource.map(|resource| &*resource.schema);
            for (name, value) in json::entries(&object.content) {
                // A CRD's schema is large, and a run is short.
                let is_large = name == "spec" && collection == "customresourcedefinitions";
                if !is_large && (name != "status" || has_own_status) {
                    walk.field(name, value, schema);
                }
            }
            let mut leaves = std::mem::take(&mut walk.leaves);
            leaves.retain(|path, _| !SERVERS_OWN.contains(&path.concat().as_str()));
            objects
                .entry(Name::of(collection, object))
                .or_default()
                .push(leaves);
        }
        Self(objects)
    }
}

struct Walk<'a> {
    uids: HashMap<&'a str, Name>,
    path: Vec<String>,
    leaves: Leaves,
}

impl Walk<'_> {
    fn field(&mut self, name: &str, value: &Value, parent: Option<&Schema>) {
        let schema = parent.and_then(|parent| parent.entry(name));
        self.step(format!(".{name}"), value, schema.map(|link| &**link));
    }

    fn step(&mut self, step: String, value: &Value, schema: Option<&Schema>) {
        // Their order follows from the run's history, whether or not the schema says so.
        let by_type = (step == ".conditions").then(|| vec!["type".to_owned()]);
        self.path.push(step);
        match value {
            Value::Null => {}
            Value::Object(entries) => {
                for (name, entry) in entries {
                    self.field(name, entry, schema);
                }
            }
            Value::Array(items) => {
                let keys = schema.and_then(|schema| schema.list_keys.as_ref());
                let keys = keys.or(by_type.as_ref());
                let mut steps = BTreeSet::new();
                for (index, item) in items.iter().enumerate() {
                    let step = keys.map(|keys| self.item_step(keys, item));
                    let step = step.filter(|step| steps.insert(step.clone()));
                    let step = step.unwrap_or_else(|| format!("[{index}]"));
                    self.step(step, item, schema.and_then(|it| it.items.as_deref()));
                }
            }
            leaf => drop(self.leaves.insert(self.path.clone(), self.steady(leaf))),
        }
        self.path.pop();
    }

    fn item_step(&self, keys: &[String], item: &Value) -> String {
        let pairs = keys
            .iter()
            .map(|key| format!("{key}={}", self.steady(&item[key])));
        match keys {
            [] => format!("[={}]", self.steady(item)),
            _ => format!("[{}]", Vec::from_iter(pairs).join(",")),
        }
    }

    /// A value as it would be in any run.
    fn steady(&self, leaf: &Value) -> Value {
        match self.uids.get(text(leaf)) {
            Some(name) => format!("the uid of {name}").into(),
            None if text(leaf).len() >= 20 && text(leaf).parse::<Timestamp>().is_ok() => {
                "a time".into()
            }
            None => leaf.clone(),
        }
    }
}

impl<'a> Expected<'a> {
    pub fn new([first, second]: [End; 2], ignored: &'a [String]) -> Self {
        let names = |end: &End| end.0.keys().cloned().collect::<BTreeSet<_>>();
        let (one, other) = (names(&first), names(&second));
        let mut expected = Self {
            objects: BTreeMap::new(),
            steady: &one & &other,
            random: one.symmetric_difference(&other).map(Name::any).collect(),
            unsteady: BTreeMap::new(),
            ignored,
        };
        expected.objects = expected.grouped(first);
        for (name, others) in expected.grouped(second) {
            if let (Some([one]), [other]) =
                (expected.objects.get(&name).map(|it| &it[..]), &others[..])
            {
                let paths = differing(one, other).map(|path| shared_part(path, [one, other]));
                expected.unsteady.insert(name, paths.collect());
            }
        }
        expected
    }

    /// Puts the objects of a kind whose names may be random together.
    fn grouped(&self, end: End) -> BTreeMap<Name, Vec<Leaves>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (name, objects) in end.0 {
            let is_random = !self.steady.contains(&name) && self.random.contains(&name.any());
            let name = if is_random { name.any() } else { name };
            groups.entry(name).or_default().extend(objects);
        }
        groups
    }

    /// One line for each difference, if there is any.
    pub fn differences(&self, end: End) -> Option<String> {
        let actual = self.grouped(end);
        let mut lines = Vec::new();
        for name in BTreeSet::from_iter(self.objects.keys().chain(actual.keys())) {
            let [wanted, found] =
                [&self.objects, &actual].map(|it| it.get(name).map_or(&[][..], |it| it));
            match (wanted, found) {
                ([wanted], [found]) => lines.extend(self.compare(name, wanted, found)),
                ([_], []) => lines.push(format!("- {name} is missing")),
                ([], [_]) => lines.push(format!("+ {name} should not be there")),
                _ if wanted.len() == found.len() => {}
                _ => lines.push(format!(
                    "~ {name}: there should be {}, but there are {}",
                    wanted.len(),
                    found.len()
                )),
            }
        }
        let mut text = lines[..lines.len().min(MOST_LINES)].join("\n");
        if let Some(more @ 1..) = lines.len().checked_sub(MOST_LINES) {
            let _ = write!(text, "\nand {more} more");
        }
        (!lines.is_empty()).then_some(text)
    }

    fn compare(&self, name: &Name, wanted: &Leaves, found: &Leaves) -> Vec<String> {
        let unsteady = self.unsteady.get(name).map_or(&[][..], |paths| paths);
        let is_compared = |path: &&Vec<String>| {
            let is_ignored = (1..=path.len()).any(|it| self.ignored.contains(&path[..it].concat()));
            !is_ignored && !unsteady.iter().any(|start| path.starts_with(start))
        };
        let describe = |path: &Vec<String>| {
            let [wanted, found] = [wanted, found].map(|leaves| match leaves.get(path) {
                None => "absent".to_owned(),
                Some(_) if name.kind == "Secret" => "\"***\"".to_owned(),
                Some(value) => format!("{:.200}", value.to_string()),
            });
            format!(
                "~ {name}: {} should be {wanted}, but is {found}",
                path.concat()
            )
        };
        let paths = differing(wanted, found).filter(is_compared);
        paths.map(describe).collect()
    }
}

fn differing<'l>(one: &'l Leaves, other: &'l Leaves) -> impl Iterator<Item = &'l Vec<String>> {
    let changed = one.keys().filter(|path| one.get(*path) != other.get(*path));
    changed.chain(other.keys().filter(|path| !one.contains_key(*path)))
}

/// As much of a path as both objects have, since a key on the way can be random too.
fn shared_part(path: &[String], objects: [&Leaves; 2]) -> Vec<String> {
    let has = |leaves: &Leaves, start: &[String]| {
        let mut from_there = leaves.range(start.to_vec()..);
        from_there
            .next()
            .is_some_and(|(it, _)| it.starts_with(start))
    };
    let is_shared = |length: &usize| objects.iter().all(|leaves| has(leaves, &path[..*length]));
    path[..(1..=path.len()).rfind(is_shared).unwrap_or(1)].to_vec()
}
