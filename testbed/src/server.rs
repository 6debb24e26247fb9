//! Starts etcd and kube-apiserver. There are no nodes and no controllers.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, bail};

use crate::assets::{Assets, hex};
use crate::supervised::Supervised;

/// Names the kubeconfig of a server that the xtask started. `KUBECONFIG` is never read.
pub const KUBECONFIG_VARIABLE: &str = "KUBE_APPLY_TEST_KUBECONFIG";

const READY_WITHIN: Duration = Duration::from_secs(120);

/// A running server, which stops when this is dropped or the process ends.
pub struct Server {
    processes: [Supervised; 2],
    _cleaner: Supervised,
    folder: PathBuf,
}

impl Server {
    /// Starts a server with every API group and feature on, and waits until it is ready.
    pub fn start() -> Result<Self> {
        let assets = Assets::find_or_install()?;
        // Another process can take a port between our look and the server's bind.
        Self::start_once(&assets).or_else(|_| Self::start_once(&assets))
    }

    fn start_once(assets: &Assets) -> Result<Self> {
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
             --disable-admission-plugins=ServiceAccount --runtime-config=api/all=true --feature-gates=AllAlpha=true,AllBeta=true"
        );
        let spawn = |program: &str, flags: &str| {
            let flags: Vec<_> = flags.split_whitespace().map(str::to_owned).collect();
            Supervised::spawn(
                &assets.program(program),
                &flags,
                &folder,
                &format!("{program}.log"),
            )
        };
        let processes = [spawn("etcd", &etcd)?, spawn("kube-apiserver", &apiserver)?];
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
