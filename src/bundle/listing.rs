//! Finding the objects that have a set's label.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use kube::Client;
use kube::core::{DynamicObject, TypeMeta};

use super::discovery::{Discovery, Served};
use super::member::{Member, Wanted};
use super::record::{self, Extent, PART_OF};
use super::side_by_side;
use crate::client::error::ApplyError;
use crate::client::request::Collection;
use crate::schema::ObjectId;
use crate::types::ApplyConfiguration;

#[derive(Default)]
pub(super) struct Listing {
    pub objects: BTreeMap<ObjectId, Listed>,
    /// The kinds that could not be listed, and so may have members still.
    pub unknown: BTreeSet<String>,
    pub failures: Vec<ApplyError>,
}

pub(super) struct Listed {
    pub served: Served,
    pub object: DynamicObject,
}

/// What lists one kind.
struct Lister<'a> {
    client: &'a Client,
    selector: String,
    namespaces: &'a BTreeSet<String>,
}

/// `None` if the version is not served.
type Attempt = Result<Option<Vec<Listed>>, ApplyError>;

impl Listing {
    /// A wanted kind is listed at its manifests' version. Only if that fails are the others tried:
    /// a new version may not be served yet, and with a conversion webhook down only one lists.
    pub async fn of(
        client: &Client,
        set_id: &str,
        extent: &Extent,
        wanted: &Wanted,
        discovery: &mut Discovery<'_>,
    ) -> Self {
        let lister = Lister {
            client,
            selector: format!("{PART_OF}={set_id}"),
            namespaces: &extent.namespaces,
        };
        let members = wanted.members.iter();
        let samples: HashMap<_, _> = members.map(|it| (record::group_kind(&it.id), it)).collect();
        let firsts = extent
            .kinds
            .iter()
            .map(|kind| lister.at_version_of(samples.get(kind).copied()));
        let firsts = side_by_side(firsts.collect()).await;

        let mut listing = Self::default();
        for (kind, mut attempt) in extent.kinds.iter().zip(firsts) {
            let mut is_served = false;
            if !matches!(attempt, Ok(Some(_))) {
                let (group, name) = record::split_group_kind(kind);
                for served in discovery
                    .versions_of(&ObjectId::new(group, name, None, None))
                    .await
                {
                    is_served = true;
                    let next = async { lister.list(served?).await }.await;
                    if matches!(attempt, Ok(None)) || matches!(next, Ok(Some(_))) {
                        attempt = next;
                    }
                    if matches!(attempt, Ok(Some(_))) {
                        break;
                    }
                }
            }
            match attempt {
                Ok(Some(objects)) => listing
                    .objects
                    .extend(objects.into_iter().map(|it| (it.id(), it))),
                Ok(None) if !is_served => {}
                other => {
                    listing.unknown.insert(kind.clone());
                    listing.failures.extend(other.err());
                }
            }
        }
        listing
    }

    /// The copy that can show that a member needs no write.
    pub fn copy_of(&self, member: &Member) -> Option<&DynamicObject> {
        let listed = self.objects.get(&member.id)?;
        let is_same_version =
            listed.served.resource.api_version == member.configuration.__kind().api_version;
        is_same_version.then_some(&listed.object)
    }
}

impl Listed {
    fn id(&self) -> ObjectId {
        self.served.kind().id_of(&self.object.metadata)
    }
}

impl Lister<'_> {
    async fn at_version_of(&self, member: Option<&Member>) -> Attempt {
        let Some(Member { configuration, .. }) = member else {
            return Ok(None);
        };
        self.list(Served {
            resource: configuration.api_resource(),
            scope: configuration.scope(),
            has_status: false,
        })
        .await
    }

    async fn list(&self, served: Served) -> Attempt {
        let namespaces = match served.kind().namespaced {
            true => self.namespaces.iter().map(|it| Some(it.as_str())).collect(),
            false => vec![None],
        };
        let lists = namespaces.into_iter().map(|it| self.list_in(&served, it));
        let lists = side_by_side(lists.collect()).await;
        let lists: Option<Vec<_>> = lists.into_iter().collect::<Result<_, _>>()?;
        Ok(lists.map(|lists| lists.into_iter().flatten().collect()))
    }

    async fn list_in(&self, served: &Served, namespace: Option<&str>) -> Attempt {
        let collection = Collection {
            client: self.client,
            kind: &served.kind(),
            namespace,
            selector: &self.selector,
        };
        let mut found = Vec::new();
        let take = |mut object: DynamicObject| {
            // The server leaves these out of the items of a list.
            object.types = Some(TypeMeta {
                api_version: served.resource.api_version.clone(),
                kind: served.resource.kind.clone(),
            });
            found.push(Listed {
                served: served.clone(),
                object,
            });
        };
        Ok(collection.list(take).await?.map(|_| found))
    }
}
