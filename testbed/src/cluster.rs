//! One test's view of the server that all tests of a binary share.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::{ApiResource, DynamicObject, Patch, PatchParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, Config};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{CONTROLLERS_KUBECONFIG_VARIABLE, KUBECONFIG_VARIABLE, Server};

/// A client whose default namespace is new and its own. Every method panics on failure.
#[derive(Clone)]
pub struct Cluster {
    /// The administrator's client.
    pub client: Client,
    /// The namespace, whose name is also free for cluster-scoped objects.
    pub namespace: String,
    kubeconfig: Option<PathBuf>,
}

impl Cluster {
    /// The xtask's server if there is one, or else one that lives as long as this process.
    pub fn kubeconfig() -> &'static Path {
        static SERVER: OnceLock<(PathBuf, Option<Server>)> = OnceLock::new();
        let start = || match std::env::var_os(KUBECONFIG_VARIABLE) {
            Some(kubeconfig) => (kubeconfig.into(), None),
            None => Server::start()
                .map(|server| (server.kubeconfig(), Some(server)))
                .expect("this test needs a server"),
        };
        &SERVER.get_or_init(start).0
    }

    /// Connects, and makes the namespace.
    pub async fn new() -> Self {
        Self::on(Self::kubeconfig().to_owned()).await
    }

    /// Like [`Self::new`], on a server that collects garbage and has the default admission.
    ///
    /// It never starts one, so that a call outside `tests/controllers` fails on every machine.
    pub async fn with_controllers() -> Self {
        let kubeconfig = std::env::var_os(CONTROLLERS_KUBECONFIG_VARIABLE).expect(
            "this test belongs in tests/controllers, and runs with `cargo xtask test-controllers`",
        );
        Self::on(kubeconfig.into()).await
    }

    /// Like [`Self::new`], on a server with default features, which lives as long as this process.
    pub async fn with_default_features() -> Self {
        static SERVER: OnceLock<Server> = OnceLock::new();
        let start = || Server::start_with_default_features().expect("this test needs a server");
        Self::on(SERVER.get_or_init(start).kubeconfig()).await
    }

    /// Like [`Self::new`], on whatever server this client talks to, which may be a fake.
    pub async fn behind(client: Client) -> Self {
        let service = tower::service_fn(move |request| {
            let client = client.clone();
            async move { client.send(request).await }
        });
        Self::in_default_namespace(Client::new(service, new_namespace()), None).await
    }

    async fn on(kubeconfig: PathBuf) -> Self {
        let client = connect(&kubeconfig, &new_namespace(), None).await;
        Self::in_default_namespace(client, Some(kubeconfig)).await
    }

    /// Makes the client's default namespace.
    async fn in_default_namespace(client: Client, kubeconfig: Option<PathBuf>) -> Self {
        let cluster = Self {
            namespace: client.default_namespace().to_owned(),
            client,
            kubeconfig,
        };
        let body = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": cluster.namespace}});
        cluster
            .request("POST", "/api/v1/namespaces", "application/json", &body)
            .await
            .expect("cannot make a namespace");
        cluster
    }

    /// A client that acts as a user with no rights but those that a test grants.
    pub async fn client_of(&self, user: &str) -> Client {
        let kubeconfig = self
            .kubeconfig
            .as_ref()
            .expect("this test needs a real server");
        connect(kubeconfig, &self.namespace, Some(user)).await
    }

    /// The objects of a kind in the namespace.
    pub fn api<K>(&self) -> Api<K>
    where
        K: kube::Resource<DynamicType = (), Scope = kube::core::NamespaceResourceScope>,
    {
        Api::default_namespaced(self.client.clone())
    }

    /// The objects of any namespaced kind in the namespace.
    pub fn dynamic_api(&self, resource: &ApiResource) -> Api<DynamicObject> {
        Api::default_namespaced_with(self.client.clone(), resource)
    }

    /// Sends a request with nothing of kube-apply's in between.
    pub async fn request(
        &self,
        method: &str,
        path: &str,
        content_type: &str,
        body: &Value,
    ) -> kube::Result<Value> {
        let request = http::Request::builder()
            .method(method)
            .uri(path)
            .header("content-type", content_type);
        self.client
            .request(
                request
                    .body(body.to_string().into_bytes())
                    .expect("a valid request"),
            )
            .await
    }

    /// Installs a CRD, and waits until each of its versions is served.
    pub async fn install(&self, crd: &impl Serialize) {
        let crd = serde_json::to_value(crd).expect("a CRD is JSON");
        let text = |pointer: &str| {
            crd.pointer(pointer)
                .and_then(Value::as_str)
                .expect("a CRD has its names")
        };
        let crds = Api::<CustomResourceDefinition>::all(self.client.clone());
        // Retried, since several tests may install one CRD at once.
        let params = PatchParams::apply("testbed").force();
        let mut installed = crds
            .patch(text("/metadata/name"), &params, &Patch::Apply(&crd))
            .await;
        if matches!(&installed, Err(kube::Error::Api(status)) if status.code == 409) {
            installed = crds
                .patch(text("/metadata/name"), &params, &Patch::Apply(&crd))
                .await;
        }
        installed.expect("cannot install the CRD");
        for version in crd["spec"]["versions"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|version| version["served"] == true)
        {
            let path = format!(
                "/apis/{}/{}",
                text("/spec/group"),
                version["name"].as_str().unwrap_or_default()
            );
            let is_listed = async || {
                let resources = self.request("GET", &path, "", &Value::Null).await.ok()?;
                resources["resources"]
                    .as_array()?
                    .iter()
                    .any(|resource| resource["name"] == text("/spec/names/plural"))
                    .then_some(())
            };
            eventually("the CRD is served", is_listed).await;
        }
    }
}

fn new_namespace() -> String {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let number = COUNT.fetch_add(1, Ordering::Relaxed);
    format!("test-{}-{number}", std::process::id())
}

async fn connect(kubeconfig: &Path, namespace: &str, user: Option<&str>) -> Client {
    let kubeconfig =
        Kubeconfig::read_from(kubeconfig).expect("cannot read the test server's kubeconfig");
    let mut config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default())
        .await
        .expect("a valid kubeconfig");
    config.default_namespace = namespace.to_owned();
    config.auth_info.impersonate = user.map(str::to_owned);
    config.proxy_url = None;
    Client::try_from(config).expect("cannot make a client")
}

/// Polls until `check` gives a value, and panics after a minute.
pub async fn eventually<T>(what: &str, mut check: impl AsyncFnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        match check().await {
            Some(value) => return value,
            None => assert!(
                started.elapsed() < Duration::from_secs(60),
                "timed out waiting until {what}"
            ),
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}
