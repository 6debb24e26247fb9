//! A throwaway kube-apiserver on loopback, for the project's tests, demo and benchmarks.

mod assets;
mod server;
mod supervised;

#[cfg(feature = "client")]
mod cluster;
#[cfg(feature = "client")]
mod proxy;

pub use assets::{ASSETS_VARIABLE, Assets};
#[cfg(feature = "client")]
pub use cluster::{Cluster, eventually};
#[cfg(feature = "client")]
pub use proxy::{Fault, Proxy, Seen};
pub use server::{CONTROLLERS_KUBECONFIG_VARIABLE, KUBECONFIG_VARIABLE, Server, kubectl};
