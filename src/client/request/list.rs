//! Listing the objects of a kind.

use kube::Client;
use kube::api::ListParams;
use kube::core::{DynamicObject, ObjectList, Request};

use super::target;
use crate::client::error::ApplyError;
use crate::schema::Kind;

const PAGE_SIZE: u32 = 500;

/// The objects of a kind that have certain labels.
pub(crate) struct Collection<'a> {
    pub client: &'a Client,
    pub kind: &'a Kind<'a>,
    /// `None` for all.
    pub namespace: Option<&'a str>,
    pub selector: &'a str,
}

impl Collection<'_> {
    /// Gives each object to `take`, and returns the list's resourceVersion. `None` if the kind is not served.
    pub async fn list(
        &self,
        mut take: impl FnMut(DynamicObject),
    ) -> Result<Option<String>, ApplyError> {
        let mut params = ListParams::default().labels(self.selector).limit(PAGE_SIZE);
        loop {
            let Some(page) = self.page(self.request()?.list(&params)).await? else {
                return Ok(None);
            };
            page.items.into_iter().for_each(&mut take);
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(Some(page.metadata.resource_version.unwrap_or_default()));
            }
        }
    }

    /// Like [`Self::list`], with no objects.
    pub async fn version(&self) -> Result<Option<String>, ApplyError> {
        // With the selector, the server might search all objects for the first that fits.
        let page = self
            .page(
                self.request()?
                    .list_metadata(&ListParams::default().limit(1)),
            )
            .await?;
        Ok(page.map(|page| page.metadata.resource_version.unwrap_or_default()))
    }

    pub fn request(&self) -> Result<Request, ApplyError> {
        target::check_collection(self.kind, self.namespace)?;
        Ok(Request::new(target::collection_path(
            self.kind,
            self.namespace,
        )))
    }

    pub fn failed(&self, source: kube::Error) -> ApplyError {
        ApplyError::request(self.kind.id(self.namespace, None), source)
    }

    async fn page(
        &self,
        request: Result<http::Request<Vec<u8>>, kube::core::request::Error>,
    ) -> Result<Option<ObjectList<DynamicObject>>, ApplyError> {
        let request = request.map_err(|error| self.failed(kube::Error::BuildRequest(error)))?;
        match self.client.request(request).await {
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(None),
            page => page.map(Some).map_err(|error| self.failed(error)),
        }
    }
}
