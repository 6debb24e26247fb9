//! The order of a run.

use serde_json::Value;

use super::apply::Choices;
use super::claim::{Claim, Parent};
use super::discovery::Discovery;
use super::listing::Listing;
use super::member::{self, Wanted};
use super::prune::Prune;
use super::record::{self, Extent};
use super::write::{Results, Writer};
use super::{AppliedBundle, Bundle};
use crate::client::error::ApplyError;
use crate::client::pruned::Pruned;
use crate::client::recreate::DecisionGuard;
use crate::schema::ObjectId;

pub(super) async fn apply(
    bundle: &Bundle,
    manifests: Vec<serde_json::Result<Value>>,
    choices: &Choices,
) -> Result<AppliedBundle, ApplyError> {
    let parent = Parent::new(bundle, choices, false)?;
    let mut discovery = Discovery::new(bundle.applier.client());
    let wanted = member::resolve(bundle, manifests, &mut discovery).await?;
    let found = parent.read().await?;
    let mut results = Results::default();
    if found.is_none() {
        create_own_namespace(bundle, &parent, &wanted, &mut results).await?;
    }
    let extent = wanted.extent();
    let claim = parent
        .claim(found, &extent, &record::members_hash(wanted.ids()))
        .await?;

    let swept = sweep(bundle, &claim, &wanted, &mut discovery, &mut results).await;
    let is_lost = swept
        .as_ref()
        .is_err_and(|error| claim.parent.set.is_lost_claim(error));
    if is_lost && claim.has_written() {
        // The other run may have narrowed the record just as one of our writes landed.
        claim.widen(&extent).await?;
    }
    let pruned = swept?;
    let unresolved = wanted.unresolved.into_iter().map(|(_, error)| error);
    results.failures.splice(..0, unresolved);
    finish(bundle, results, pruned)
}

pub(super) async fn delete(bundle: &Bundle) -> Result<Pruned, ApplyError> {
    let choices = Choices::default();
    let parent = Parent::new(bundle, &choices, true)?;
    let found = match parent.read().await? {
        Some(found) if found.record.is_some() => found,
        Some(found) if bundle.operator.is_some() => {
            return parent.release(&found).await.map(|()| Pruned::default());
        }
        _ => return Ok(Pruned::default()),
    };
    let (wanted, mut results) = (Wanted::default(), Results::default());
    let hash = record::members_hash(wanted.ids());
    let claim = parent.claim(Some(found), &wanted.extent(), &hash).await?;
    let mut discovery = Discovery::new(bundle.applier.client());
    let pruned = sweep(bundle, &claim, &wanted, &mut discovery, &mut results).await?;
    let AppliedBundle { pruned, .. } = finish(bundle, results, pruned)?;
    if pruned.pending.is_empty() {
        claim.release().await?;
    }
    Ok(pruned)
}

/// The parent cannot be created before its Namespace, which may be a member.
async fn create_own_namespace(
    bundle: &Bundle,
    parent: &Parent<'_>,
    wanted: &Wanted,
    results: &mut Results,
) -> Result<(), ApplyError> {
    let namespace = ObjectId::new("", "Namespace", None, bundle.metadata.namespace.as_deref());
    let writer = Writer {
        bundle,
        set: &parent.set,
        claim: None,
    };
    if let Some(member) = wanted.members.iter().find(|member| member.id == namespace)
        && writer.find(member).await?.is_none()
    {
        let created = writer.apply(member, None).await?;
        results.applied.insert(namespace, (member.number, created));
    }
    Ok(())
}

/// Lists, applies, prunes and narrows. What fails for one object goes into `results`.
async fn sweep(
    bundle: &Bundle,
    claim: &Claim<'_>,
    wanted: &Wanted,
    discovery: &mut Discovery<'_>,
    results: &mut Results,
) -> Result<Pruned, ApplyError> {
    let (set, claimed) = (&claim.parent.set, &claim.record.extent);
    let client = bundle.applier.client();
    let mut listing = Listing::of(client, &set.id, claimed, wanted, discovery).await;
    let writer = Writer {
        bundle,
        set,
        claim: Some(claim),
    };
    writer.apply_all(wanted, &listing, results).await?;
    let has_failed = !(results.failures.is_empty() && wanted.unresolved.is_empty());
    results.failures.append(&mut listing.failures);
    if has_failed {
        if claim.has_written() {
            claim.check_current().await?;
        }
        return Ok(Pruned::default());
    }

    let applied = results.applied.values();
    let uids = applied.filter_map(|(_, it)| it.object.metadata.uid.as_deref());
    let mut prune = Prune::new(set, wanted, &listing, uids.collect());
    prune.run(bundle, claim).await?;

    let mut extent = wanted.extent();
    extent.namespaces.extend(bundle.metadata.namespace.clone());
    prune.left.iter().for_each(|id| extent.add(id));
    if !listing.unknown.is_empty() {
        extent.kinds.extend(listing.unknown.iter().cloned());
        extent.namespaces.clone_from(&claimed.namespaces);
    }
    let Prune {
        pruned,
        mut failures,
        ..
    } = prune;
    if claim.has_written() || extent != *claimed {
        match narrow(bundle, claim, wanted, discovery, extent).await {
            Err(error) if set.is_lost_claim(&error) => return Err(error),
            narrowed => failures.extend(narrowed.err()),
        }
    }
    results.failures.append(&mut failures);
    Ok(pruned)
}

/// Then lists again, and takes back whatever has a member after all. An earlier run's write may have
/// landed since the first list, and that run widens the record only if it finds it narrowed.
async fn narrow(
    bundle: &Bundle,
    claim: &Claim<'_>,
    wanted: &Wanted,
    discovery: &mut Discovery<'_>,
    extent: Extent,
) -> Result<(), ApplyError> {
    claim.narrow(&extent).await?;
    let mut dropped = claim.record.extent.clone();
    if dropped.namespaces == extent.namespaces {
        dropped.kinds = &dropped.kinds - &extent.kinds;
    }
    let set = &claim.parent.set;
    let again = Listing::of(
        bundle.applier.client(),
        &set.id,
        &dropped,
        wanted,
        discovery,
    )
    .await;
    let mut needed = extent.clone();
    for (id, listed) in &again.objects {
        if !extent.holds(id) && set.is_applied(&listed.object.metadata) {
            needed.add(id);
        }
    }
    if !again.unknown.is_empty() {
        needed = needed.union(&dropped);
    }
    match needed == extent {
        true => Ok(()),
        false => claim.widen(&needed).await,
    }
}

fn finish(bundle: &Bundle, results: Results, pruned: Pruned) -> Result<AppliedBundle, ApplyError> {
    let mut members = Vec::from_iter(results.applied.into_values());
    members.sort_by_key(|(number, _)| *number);
    let members = members.into_iter().map(|(_, applied)| applied).collect();
    match results.failures.is_empty() {
        true => Ok(AppliedBundle { members, pruned }),
        false => Err(ApplyError::BundleUnfinished {
            object: bundle.parent(),
            failures: results.failures,
            members,
            held_back: results.held_back,
            pruned: Box::new(pruned),
        }),
    }
}
