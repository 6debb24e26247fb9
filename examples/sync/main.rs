//! Makes a cluster match a folder of manifests: prints the diff, applies, prunes, and waits until
//! all is ready. The set is named after the folder's full path, so that no other folder can prune it.
//!
//! ```sh
//! cargo run --example sync -- path/to/kubeconfig path/to/folder
//! ```

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use kube::config::Kubeconfig;
use kube::{Client, Config};
use kube_apply::{Applier, Bundle, yaml};
use serde_json::Value;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

const TIMEOUT: Duration = Duration::from_secs(600);

#[tokio::main]
async fn main() -> Result<()> {
    let [_, kubeconfig, folder] = &Vec::from_iter(std::env::args_os())[..] else {
        bail!("usage: sync KUBECONFIG FOLDER");
    };
    let folder =
        std::fs::canonicalize(folder).with_context(|| format!("cannot open {folder:?}"))?;
    let manifests = read(&folder)?;
    let hash = Sha256::digest(folder.as_os_str().as_encoded_bytes());
    let name = format!("sync-{:x}", u64::from_be_bytes(hash[..8].try_into()?));
    let kubeconfig = Kubeconfig::read_from(kubeconfig)?;
    let config = Config::from_custom_kubeconfig(kubeconfig, &Default::default()).await?;
    let namespace = config.default_namespace.clone();
    let applier = Applier::new(Client::try_from(config)?, "sync")?;
    let bundle = Bundle::new(applier, name, namespace);

    println!("{}", bundle.apply(&manifests).diff().await?);
    let (started, mut shown) = (Instant::now(), String::new());
    loop {
        let run = bundle.apply(&manifests).await?;
        for object in &run.pruned.deleted {
            println!("deleted {object}");
        }
        let (readiness, pending) = (run.readiness(), run.pruned.pending.len());
        let progress = format!("{readiness}; {pending} deletions are pending");
        if progress != shown {
            println!("[{:.0?}] {progress}", started.elapsed());
            shown = progress;
        }
        if readiness.is_ready() && pending == 0 {
            return Ok(());
        }
        ensure!(!readiness.is_failed(), "a member has failed");
        ensure!(started.elapsed() < TIMEOUT, "not ready after {TIMEOUT:?}");
        tokio::time::sleep(Duration::from_secs(2)).await;
    }
}

/// Any file that cannot be read is an error, since the objects in it would be pruned.
fn read(folder: &Path) -> Result<Vec<Value>> {
    let mut manifests = Vec::new();
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name();
    let is_hidden = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b".");
    for entry in entries
        .into_iter()
        .filter_entry(|it| !is_hidden(it.file_name()))
    {
        let path = entry?.into_path();
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if path.is_file() && ["yaml", "yml", "json"].iter().any(|it| extension == *it) {
            let context = || format!("cannot read {}", path.display());
            let text = std::fs::read_to_string(&path).with_context(context)?;
            manifests.extend(yaml::documents(&text).with_context(context)?);
        }
    }
    Ok(manifests)
}
