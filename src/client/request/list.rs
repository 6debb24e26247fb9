//! Listing the objects of a kind.

use kube::Client;
use kube::api::ListParams;
use kube::core::{DynamicObject, ObjectList, Request};

use super::target;
use crate::client::error::ApplyError;
use crate::schema::Kind;

const PAGE_SIZE: u32 = 500;

/// What `pick` makes of each object with these labels. A kind that is not served has none.
pub(crate) async fn list<T>(
    client: &Client,
    kind: &Kind<'_>,
    namespace: Option<&str>,
    selector: &str,
    pick: impl Fn(&DynamicObject) -> Option<T>,
) -> Result<Vec<T>, ApplyError> {
    namespace.map_or(Ok(()), |namespace| {
        target::check_segment("namespace", namespace)
    })?;
    let failed = |source| ApplyError::request(kind.id(namespace, None), source);
    let collection = Request::new(target::collection_path(kind, namespace));
    let mut params = ListParams::default().labels(selector).limit(PAGE_SIZE);
    let mut picked = Vec::new();
    loop {
        let request = collection
            .list(&params)
            .map_err(|error| failed(kube::Error::BuildRequest(error)))?;
        let page: ObjectList<DynamicObject> = match client.request(request).await {
            Err(kube::Error::Api(status)) if status.code == 404 => return Ok(picked),
            page => page.map_err(failed)?,
        };
        picked.extend(page.iter().filter_map(&pick));
        params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
        if params.continue_token.is_none() {
            return Ok(picked);
        }
    }
}
