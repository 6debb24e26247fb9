//! An operator on kube's runtime: each `Website` gets a password, a Deployment and perhaps a Service,
//! with a ServiceMonitor if the cluster has that kind.
//!
//! ```sh
//! cargo run --example operator -- path/to/kubeconfig
//! ```

mod controller;
#[cfg(test)]
mod tests;
mod website;

use std::error::Error;

use kube::config::Kubeconfig;
use kube::{Client, Config, CustomResourceExt};
use kube_apply::Applier;
use kube_apply::prelude::*;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    tracing_subscriber::fmt().init();
    // Named on purpose: an example should not install a CRD in whichever cluster happens to be current.
    let path = std::env::args()
        .nth(1)
        .ok_or("usage: operator KUBECONFIG")?;
    let kubeconfig = Kubeconfig::read_from(path)?;
    let config = Config::from_custom_kubeconfig(kubeconfig, &Default::default()).await?;
    let client = Client::try_from(config)?;
    let installer = Applier::new(client.clone(), "website-installer")?;
    installer.apply(&website::Website::crd().to_apply()).await?;
    Ok(controller::run(client).await?)
}
