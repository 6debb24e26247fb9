//! Starts etcd and kube-apiserver. There are no nodes, and no controllers unless asked for.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, bail, ensure};

use crate::assets::{Assets, CONTROLLERS, hex};
use crate::supervised::Supervised;

/// Names the kubeconfig of a server that the xtask started. `KUBECONFIG` is never read.
pub const KUBECONFIG_VARIABLE: &str = "KUBE_APPLY_TEST_KUBECONFIG";
/// The same, for a server with controllers.
pub const CONTROLLERS_KUBECONFIG_VARIABLE: &str = "KUBE_APPLY_TEST_CONTROLLERS_KUBECONFIG";

const READY_WITHIN: Duration = Duration::from_secs(120);

/// A running server, which stops when this is dropped or the process ends.
pub struct Server {
    processes: Vec<Supervised>,
    _cleaner: Supervised,
    folder: PathBuf,
}

impl Server {
    /// Starts a server with every API group and feature on, and waits until it is ready.
    pub fn start() -> Result<Self> {
        Self::start_with(
            "--disable-admission-plugins=ServiceAccount --runtime-config=api/all=true \
             --feature-gates=AllAlpha=true,AllBeta=true",
        )
    }

    /// Starts a server with Kubernetes' default API groups and features, and its default admission
    /// except `ServiceAccount`, which needs a controller.
    pub fn start_with_default_features() -> Result<Self> {
        Self::start_with("--disable-admission-plugins=ServiceAccount")
    }

    /// Starts a server with Kubernetes' default admission, and the controllers that finish deletions
    /// and make service accounts.
    pub fn start_with_controllers() -> Result<Self> {
        let program = Assets::find_or_install()?.program(CONTROLLERS);
        ensure!(
            program.is_file(),
            "{} is missing. The envtest archive lacks it, and conda-forge's kubernetes-server has it. Put it there, \
             or delete that folder, unset KUBEBUILDER_ASSETS and put micromamba, mamba or conda on the PATH",
            program.display()
        );
        let mut server = Self::start_with("")?;
        let flags = "--kubeconfig=kubeconfig --secure-port=0 --leader-elect=false \
                     --controllers=garbagecollector,namespace,pvc-protection,pv-protection,serviceaccount";
        server
            .processes
            .push(spawn(&program, flags, &server.folder)?);
        Ok(server)
    }

    fn start_with(flags: &str) -> Result<Self> {
        let assets = Assets::find_or_install()?;
        // Another process can take a port between our look and the server's bind.
        Self::start_once(&assets, flags).or_else(|_| Self::start_once(&assets, flags))
    }

    fn start_once(assets: &Assets, flags: &str) -> Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("kube-apply-server-")
            .tempdir()?
            .keep();
        let cleaner = Supervised::remove_at_exit(&folder)?;
        let [secure_port, client_port, peer_port] = free_ports()?;
        write_credentials(&folder, secure_port)?;

        let etcd_url = format!("http://127.0.0.1:{client_port}");
        let etcd = format!(
            "--data-dir=etcd --unsafe-no-fsync --listen-client-urls={etcd_url} --advertise-client-urls={etcd_url} \
             --listen-peer-urls=http://127.0.0.1:{peer_port}"
        );
        // The server makes its own serving key at start, which also does for service accounts.
        let apiserver = format!(
            "--etcd-servers={etcd_url} --secure-port={secure_port} --cert-dir=certs --bind-address=127.0.0.1 \
             --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --token-auth-file=tokens.csv \
             --service-account-key-file=certs/apiserver.key --service-account-signing-key-file=certs/apiserver.key \
             --service-account-issuer=https://127.0.0.1 --authorization-mode=RBAC --service-cluster-ip-range=10.96.0.0/16 \
             {flags}"
        );
        let processes = vec![
            spawn(&assets.program("etcd"), &etcd, &folder)?,
            spawn(&assets.program("kube-apiserver"), &apiserver, &folder)?,
        ];
        let mut server = Self {
            processes,
            _cleaner: cleaner,
            folder,
        };
        server.wait_until_ready()?;
        Ok(server)
    }

    /// The kubeconfig of the server's administrator.
    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.join("kubeconfig")
    }

    fn wait_until_ready(&mut self) -> Result<()> {
        let started = Instant::now();
        while started.elapsed() < READY_WITHIN
            && !self.processes.iter_mut().any(Supervised::has_exited)
        {
            // The default namespace is made a moment after the server is ready.
            let is_served = |path| {
                Ok::<_, anyhow::Error>(
                    kubectl(&self.kubeconfig())?
                        .args(["get", "--raw", path])
                        .output()?
                        .status
                        .success(),
                )
            };
            if is_served("/readyz")? && is_served("/api/v1/namespaces/default")? {
                return Ok(());
            }
            thread::sleep(Duration::from_millis(250));
        }
        let tail = |log: &str| {
            let log = fs::read_to_string(self.folder.join(log)).unwrap_or_default();
            log.lines()
                .skip(log.lines().count().saturating_sub(10))
                .collect::<Vec<_>>()
                .join("\n")
        };
        bail!(
            "the server did not become ready\n\netcd:\n{}\n\nkube-apiserver:\n{}",
            tail("etcd.log"),
            tail("kube-apiserver.log")
        )
    }
}

/// Runs a program in the folder, with a log of its name.
fn spawn(program: &Path, flags: &str, folder: &Path) -> Result<Supervised> {
    let flags: Vec<_> = flags.split_whitespace().map(str::to_owned).collect();
    let log = format!("{}.log", program.file_name().unwrap_or_default().display());
    Ok(Supervised::spawn(program, &flags, folder, &log)?)
}

/// kubectl for this kubeconfig, kept away from the user's own configuration and cache.
pub fn kubectl(kubeconfig: &Path) -> Result<Command> {
    let mut command = Command::new(Assets::find_or_install()?.program("kubectl"));
    command
        .env(
            "HOME",
            kubeconfig
                .parent()
                .context("the kubeconfig is not in a folder")?,
        )
        .env_remove("KUBECONFIG");
    command.arg("--kubeconfig").arg(kubeconfig);
    Ok(command)
}

fn free_ports() -> Result<[u16; 3]> {
    let listeners = [
        TcpListener::bind("127.0.0.1:0")?,
        TcpListener::bind("127.0.0.1:0")?,
        TcpListener::bind("127.0.0.1:0")?,
    ];
    Ok([
        listeners[0].local_addr()?.port(),
        listeners[1].local_addr()?.port(),
        listeners[2].local_addr()?.port(),
    ])
}

fn write_credentials(folder: &Path, port: u16) -> Result<()> {
    let mut token = [0; 16];
    getrandom::fill(&mut token).map_err(anyhow::Error::msg)?;
    let token = hex(&token);
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    fs::write(
        folder.join("tokens.csv"),
        format!("{token},admin,admin,system:masters\n"),
    )?;
    let kubeconfig = format!(
        "apiVersion: v1
kind: Config
clusters: [{{name: test, cluster: {{server: 'https://127.0.0.1:{port}', certificate-authority: certs/apiserver.crt}}}}]
users: [{{name: test, user: {{token: '{token}'}}}}]
contexts: [{{name: test, context: {{cluster: test, user: test, namespace: default}}}}]
current-context: test
"
    );
    Ok(fs::write(folder.join("kubeconfig"), kubeconfig)?)
}
