//! A `kube::Client` that names a field manager on its writes.

use http::header::UPGRADE;
use http::{Method, Request, Uri};
use kube::Client;
use kube::client::Body;

use crate::client::error::ApplyError;
use crate::client::request::{manager, target};

/// These subresources pass a request on to a container or a service, and write no object.
const CONNECTIONS: [&str; 4] = ["proxy", "exec", "attach", "portforward"];

/// A client that names `manager` on every create, update and patch that names none itself.
///
/// Without it the server records kube's writes as `unknown`. It never forces, and leaves reads,
/// watches, deletes and upgrades as they are. Like `Client::new`, it must be called within a tokio runtime.
///
/// ```
/// # fn clients(client: kube::Client) -> Result<(), kube_apply::ApplyError> {
/// let for_widgets = kube_apply::with_field_owner(client.clone(), "widget-controller")?;
/// let for_backups = kube_apply::with_field_owner(client, "backup-controller")?;
/// # Ok(()) }
/// ```
///
/// # Errors
///
/// If `manager` is empty, is longer than 128 bytes, or has a character that is not printable.
pub fn with_field_owner(client: Client, manager: impl Into<String>) -> Result<Client, ApplyError> {
    let parameter = format!(
        "fieldManager={}",
        target::escaped(&manager::validated(manager.into())?)
    );
    let namespace = client.default_namespace().to_owned();
    let valid_until = *client.valid_until();
    let service = tower::service_fn(move |mut request: Request<Body>| {
        let named = name_manager(&mut request, &parameter);
        let client = client.clone();
        async move {
            named.map_err(kube::Error::HttpError)?;
            client.send(request).await
        }
    });
    Ok(Client::new(service, namespace).with_valid_until(valid_until))
}

fn name_manager(request: &mut Request<Body>, parameter: &str) -> http::Result<()> {
    let is_write = [Method::POST, Method::PUT, Method::PATCH].contains(request.method())
        && !request.headers().contains_key(UPGRADE);
    // The server takes the first one, and takes an empty one for none.
    let given = request
        .uri()
        .query()
        .unwrap_or_default()
        .split('&')
        .filter(|given| !matches!(*given, "" | "fieldManager" | "fieldManager="));
    if !is_write
        || !is_object_path(request.uri().path())
        || given
            .clone()
            .any(|given| given.starts_with("fieldManager="))
    {
        return Ok(());
    }
    let query: Vec<_> = given.chain([parameter]).collect();
    let mut parts = request.uri().clone().into_parts();
    parts.path_and_query = Some(format!("{}?{}", request.uri().path(), query.join("&")).parse()?);
    *request.uri_mut() = Uri::from_parts(parts)?;
    Ok(())
}

fn is_object_path(path: &str) -> bool {
    let segments: Vec<_> = path.split('/').skip(1).collect();
    match segments.as_slice() {
        ["api", _, "namespaces", _, rest @ ..] | ["api", _, rest @ ..] => !rest
            .get(2)
            .is_some_and(|subresource| CONNECTIONS.contains(subresource)),
        other => other.first() == Some(&"apis"),
    }
}
