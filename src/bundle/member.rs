//! From manifests to the configurations of a set's members.

use std::collections::HashMap;

use kube::core::discovery::Scope;
use serde_json::Value;

use super::discovery::{Discovery, Served};
use super::input::{self, Manifest, refuse};
use super::record::Extent;
use super::stage::Stage;
use super::{Bundle, record};
use crate::client::error::ApplyError;
use crate::client::request::Progress;
use crate::schema::ObjectId;
use crate::types::{ApplyConfiguration, DynamicApply, WithMetadata};

pub(super) struct Member {
    pub number: usize,
    pub id: ObjectId,
    pub stage: Stage,
    /// With the set's label and annotation.
    pub configuration: DynamicApply,
    /// The bundle's own CRD for its kind.
    pub definition: Option<ObjectId>,
}

/// The members of a run.
#[derive(Default)]
pub(super) struct Wanted {
    /// By stages, and within each in the order of the input.
    pub members: Vec<Member>,
    /// Those whose kind the server does not serve, or could not tell of.
    pub unresolved: Vec<(ObjectId, ApplyError)>,
}

/// Fails, with nothing written, on any mistake in the input.
pub(super) async fn resolve(
    bundle: &Bundle,
    manifests: Vec<serde_json::Result<Value>>,
    discovery: &mut Discovery<'_>,
) -> Result<Wanted, ApplyError> {
    let parent = bundle.parent();
    let set_id = record::set_id(&parent);
    let manifests = input::read(manifests, &set_id)?;
    let defined: HashMap<_, _> = manifests.iter().flat_map(definitions).collect();
    let key = |manifest: &Manifest| (manifest.api_version.clone(), manifest.id.kind().to_owned());
    let others = manifests
        .iter()
        .filter(|it| !defined.contains_key(&key(it)));
    let versions = others.map(|it| it.api_version.clone()).collect();
    discovery.load(versions).await;

    let mut wanted = Wanted::default();
    let mut numbers = HashMap::new();
    for manifest in manifests {
        let (number, given) = (manifest.number, manifest.id.clone());
        let (definition, served) = match defined.get(&key(&manifest)) {
            Some((definition, served)) => (Some(definition.clone()), Ok(served.clone())),
            None => (None, discovery.require(&manifest.api_version, &given)),
        };
        let id = match served {
            Ok(served) => {
                let member = Member::new(bundle, &set_id, manifest, served, definition)?;
                let id = member.id.clone();
                wanted.members.push(member);
                id
            }
            Err(error) => {
                wanted.unresolved.push((given.clone(), error));
                given
            }
        };
        if id == parent {
            return Err(refuse(number, &id, "it is the bundle's own parent"));
        }
        if let Some(earlier) = numbers.insert(in_one_group(&id), number) {
            let cause = format_args!("manifest {earlier} is the same object");
            return Err(refuse(number, &id, cause));
        }
    }
    wanted.members.sort_by_key(|member| member.stage);
    Ok(wanted)
}

/// Two groups serve each Event.
fn in_one_group(id: &ObjectId) -> ObjectId {
    match id.group() {
        "events.k8s.io" => ObjectId::new("", id.kind(), id.namespace(), id.name()),
        _ => id.clone(),
    }
}

/// What a manifest serves if it is a CRD, by apiVersion and kind.
fn definitions(manifest: &Manifest) -> Vec<((String, String), (ObjectId, Served))> {
    let id = &manifest.id;
    if (id.group(), id.kind()) != ("apiextensions.k8s.io", "CustomResourceDefinition") {
        return Vec::new();
    }
    let crd = ObjectId::new(id.group(), id.kind(), None, id.name());
    let served = Served::by_definition(&manifest.json["spec"]).into_iter();
    served
        .map(|it| {
            (
                (it.resource.api_version.clone(), it.resource.kind.clone()),
                (crd.clone(), it),
            )
        })
        .collect()
}

impl Member {
    fn new(
        bundle: &Bundle,
        set_id: &str,
        manifest: Manifest,
        served: Served,
        definition: Option<ObjectId>,
    ) -> Result<Self, ApplyError> {
        let Manifest {
            number, id, json, ..
        } = manifest;
        let parent = bundle.parent();
        let named = id.namespace().filter(|namespace| !namespace.is_empty());
        let namespace = match (&served.scope, named.or(parent.namespace())) {
            (Scope::Cluster, _) => None,
            (_, None) => {
                return Err(refuse(
                    number,
                    &id,
                    "it names no namespace, and the parent has none",
                ));
            }
            (_, namespace) => namespace,
        };
        let mut configuration = DynamicApply::new(served.resource, served.scope, json)
            .map_err(|error| refuse(number, &id, error.cause()))?
            .with_labels([(record::PART_OF, set_id)])
            .with_annotations([(record::PARENT, record::spelled(&parent))]);
        configuration.metadata_mut().namespace = namespace.map(str::to_owned);
        if served.has_status {
            configuration.data_mut().remove("status");
        }
        let (kind, progress) = (configuration.__kind(), Progress::default());
        let call = bundle.applier.call_for(&kind, &configuration, &progress);
        let id = call
            .map_err(|error| refuse(number, &id, error))?
            .target
            .id();
        Ok(Self {
            number,
            stage: Stage::of(&id),
            id,
            configuration,
            definition,
        })
    }
}

impl Wanted {
    pub fn ids(&self) -> impl Iterator<Item = &ObjectId> {
        let unresolved = self.unresolved.iter().map(|(id, _)| id);
        self.members
            .iter()
            .map(|member| &member.id)
            .chain(unresolved)
    }

    pub fn extent(&self) -> Extent {
        let mut extent = Extent::default();
        self.members
            .iter()
            .for_each(|member| extent.add(&member.id));
        extent
    }

    pub fn stages(&self) -> impl Iterator<Item = &[Member]> {
        self.members.chunk_by(|one, other| one.stage == other.stage)
    }
}
