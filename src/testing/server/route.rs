//! What a request's path names.

use std::sync::Arc;

use http::header::ACCEPT;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::testing::Request;
use crate::testing::catalog::{self, Catalog, Resource, ScalePaths, discovery};
use crate::testing::failure::{Failure, Result};
use crate::testing::object::Form;

/// Served by the real server, though nothing is stored under them.
const UNMODELLED_GROUPS: [&str; 2] = ["authentication.k8s.io", "authorization.k8s.io"];
const UNMODELLED_CORE: [&str; 2] = ["bindings", "componentstatuses"];
const UNMODELLED_SUBRESOURCES: [&str; 12] = [
    "approval",
    "attach",
    "binding",
    "ephemeralcontainers",
    "eviction",
    "exec",
    "finalize",
    "log",
    "portforward",
    "proxy",
    "resize",
    "token",
];

pub(super) enum Route {
    /// Discovery.
    Document(Value),
    Objects(Target),
}

/// An object or a collection. What the path leaves out is empty.
pub(super) struct Target {
    pub resource: Arc<Resource>,
    pub namespace: String,
    pub name: String,
    pub subresource: &'static str,
    pub form: Form,
}

impl Target {
    pub fn not_found(&self) -> Failure {
        Failure::not_found(self.resource.by_plural(&self.name))
    }

    /// `Some` for the `scale` subresource.
    pub fn scale(&self) -> Option<&ScalePaths> {
        self.resource
            .scale
            .as_ref()
            .filter(|_| self.subresource == "scale")
    }
}

pub(super) fn of(request: &Request, catalog: &Catalog) -> Result<Route> {
    let path = percent_decode_str(request.uri().path()).decode_utf8_lossy();
    let segments: Vec<_> = path.trim_matches('/').split('/').collect();
    let is_aggregated = request.header(ACCEPT).contains("as=APIGroupDiscoveryList");
    let unserved = || unserved(&segments);
    let document = match segments.as_slice() {
        ["version"] => Some(discovery::version()),
        ["api"] if is_aggregated => Some(catalog.aggregated(&[""])),
        ["apis"] if is_aggregated => Some(catalog.aggregated(&catalog.named_groups())),
        ["api"] => Some(catalog.core_versions()),
        ["apis"] => Some(catalog.group_list()),
        ["apis", group, ..] if UNMODELLED_GROUPS.contains(group) => {
            return Err(Failure::not_modelled(format_args!("the group {group}")));
        }
        ["apis", group] => catalog.group(group),
        ["api", version] => catalog.resource_list(version),
        ["apis", group, version] => catalog.resource_list(&format!("{group}/{version}")),
        ["api", version, rest @ ..] => return objects(request, catalog, version, rest, unserved),
        ["apis", group, version, rest @ ..] => {
            let api_version = format!("{group}/{version}");
            return objects(request, catalog, &api_version, rest, unserved);
        }
        _ => return Err(Failure::not_modelled(format_args!("the path {path}"))),
    };
    document.map(Route::Document).ok_or_else(unserved)
}

fn unserved(segments: &[&str]) -> Failure {
    match segments {
        ["apis", group, ..] if !catalog::is_named_built_in_group(group) => Failure::no_such_page(),
        _ => Failure::no_such_resource(),
    }
}

fn objects(
    request: &Request,
    catalog: &Catalog,
    api_version: &str,
    segments: &[&str],
    unserved: impl Fn() -> Failure,
) -> Result<Route> {
    let (namespace, plural, rest) = match segments {
        ["watch", ..] => return Err(Failure::not_modelled("the deprecated paths below /watch")),
        ["namespaces", _, "status" | "finalize"] => ("", "namespaces", &segments[1..]),
        ["namespaces", namespace, plural, rest @ ..] => (*namespace, *plural, rest),
        [plural, rest @ ..] => ("", *plural, rest),
        [] => return Err(unserved()),
    };
    if api_version == "v1" && UNMODELLED_CORE.contains(&plural) {
        return Err(Failure::not_modelled(plural));
    }
    let resource = catalog.find(api_version, plural).ok_or_else(&unserved)?;
    let name = rest.first().copied().unwrap_or_default();
    let fits_scope = match resource.is_namespaced {
        true => !namespace.is_empty() || name.is_empty(),
        false => namespace.is_empty(),
    };
    let subresource = match rest {
        _ if !fits_scope || segments.contains(&"") => return Err(unserved()),
        [] | [_] => "",
        [_, "status"] if resource.has_status => "status",
        [_, "scale"] if resource.scale.is_some() => "scale",
        _ if resource.is_custom() => return Err(Failure::not_found(resource.by_plural(name))),
        [_, other, ..] if UNMODELLED_SUBRESOURCES.contains(other) => {
            return Err(Failure::not_modelled(format_args!(
                "the subresource {plural}/{other}"
            )));
        }
        _ => return Err(Failure::no_such_resource()),
    };
    resource.check_convertible(resource.stored_api_version())?;
    Ok(Route::Objects(Target {
        resource: Arc::clone(resource),
        namespace: namespace.to_owned(),
        name: name.to_owned(),
        subresource,
        form: form(request.header(ACCEPT))?,
    }))
}

/// The first of the accepted forms that is JSON.
fn form(accept: &str) -> Result<Form> {
    let is_json = |offer: &&str| {
        offer.is_empty() || offer.contains("application/json") || offer.contains("/*")
    };
    match accept.split(',').find(is_json) {
        Some(offer) if offer.contains("as=PartialObjectMetadata") => Ok(Form::Metadata),
        Some(offer) if !offer.contains("as=") => Ok(Form::Whole),
        _ => Err(Failure::not_modelled(format_args!("an answer as {accept}"))),
    }
}
