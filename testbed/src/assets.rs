//! Finds or installs etcd, kube-apiserver and kubectl.

use std::env::{self, consts};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha512};

/// Names a folder that holds the programs, as it does for envtest.
pub const ASSETS_VARIABLE: &str = "KUBEBUILDER_ASSETS";

const PROGRAMS: [&str; 3] = ["etcd", "kube-apiserver", "kubectl"];
/// conda-forge has it, and the envtest archive does not.
pub(crate) const CONTROLLERS: &str = "kube-controller-manager";
const CONDA_PACKAGES: [&str; 3] = [
    "kubernetes-server=1.34.3",
    "kubernetes-client=1.34.3",
    "etcd",
];
const ENVTEST: &str = "envtest-v1.34.1";
const ENVTEST_RELEASES: &str =
    "https://github.com/kubernetes-sigs/controller-tools/releases/download";

/// From `envtest-releases.yaml` in kubernetes-sigs/controller-tools.
const ENVTEST_SHA512: [(&str, &str); 4] = [
    (
        "linux-amd64",
        "c5e7c237ae18a8c65d0df1214b864ecd19aa9ff4f1383dbd477c202546d778c0f74efe15750ec38f57d8de26ba17cd62f404446cdd3c975399a5d4589de35cdd",
    ),
    (
        "linux-arm64",
        "bf13d2456183e66d084e28e1c9eed6a408fb77a06d8d1fd0461a7d9bc0c90b63d29ea67870b28f80d1f992acb026007d6f43987753c859c81d6a78bc1ca2c903",
    ),
    (
        "darwin-amd64",
        "d9e0464dc1708c36ab41147b5e364c8b8e201eafc14c299dcbe58ebeaa82c651b8e834647167a951ded8c6d08c616aadbae1673a54743f9c8fa15a278c78c0c0",
    ),
    (
        "darwin-arm64",
        "43d7c10b74100d20044df7c73be03e26f8243a9cb7c1d3035e581ee7bb0c7ffcaf759b9e182186b5bb2f47d1608835414ca443181a02d9ecb6c9cf04b43e3809",
    ),
];

/// A folder that holds the three programs.
pub struct Assets(PathBuf);

impl Assets {
    /// Tries `KUBEBUILDER_ASSETS`, the project's cache, conda-forge and the envtest archive, in that order.
    pub fn find_or_install() -> Result<Self> {
        if let Some(folder) = env::var_os(ASSETS_VARIABLE) {
            let folder = std::path::absolute(folder)?;
            return Self::at(&folder).with_context(|| {
                format!(
                    "KUBEBUILDER_ASSETS is {}, which lacks one of {PROGRAMS:?}",
                    folder.display()
                )
            });
        }
        let cache = Path::new(env!("CARGO_MANIFEST_DIR"))
            .with_file_name("target")
            .join("kubernetes-1.34");
        fs::create_dir_all(&cache)?;
        // Several test binaries may get here at once.
        let lock = File::create(cache.join("lock"))?;
        lock.lock()?;
        let installed = cache.join("bin");
        if Self::at(&installed).is_none() {
            install(&cache, &installed)?;
        }
        Self::at(&installed).with_context(|| {
            format!(
                "the installation in {} lacks one of {PROGRAMS:?}",
                installed.display()
            )
        })
    }

    fn at(folder: &Path) -> Option<Self> {
        PROGRAMS
            .iter()
            .all(|program| folder.join(program).is_file())
            .then(|| Self(folder.to_owned()))
    }

    /// The path of one of the programs.
    pub fn program(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }
}

/// Installs beside `installed` and then renames, so that an interrupted run leaves nothing half done.
fn install(cache: &Path, installed: &Path) -> Result<()> {
    let staging = tempfile::tempdir_in(cache)?;
    let programs = from_conda(staging.path()).or_else(|error| {
        eprintln!("{error:#}; downloading {ENVTEST} instead");
        let (platform, sha512) = envtest_platform()?;
        from_archive(
            &format!("{ENVTEST_RELEASES}/{ENVTEST}/{ENVTEST}-{platform}.tar.gz"),
            sha512,
            staging.path(),
        )
    })?;
    let chosen = staging.path().join("chosen");
    fs::create_dir(&chosen)?;
    for program in PROGRAMS {
        fs::copy(programs.join(program), chosen.join(program))
            .with_context(|| format!("the download has no {program}"))?;
    }
    if programs.join(CONTROLLERS).is_file() {
        fs::copy(programs.join(CONTROLLERS), chosen.join(CONTROLLERS))?;
    }
    if installed.exists() {
        fs::remove_dir_all(installed)?;
    }
    Ok(fs::rename(chosen, installed)?)
}

fn from_conda(staging: &Path) -> Result<PathBuf> {
    let is_on_path = |tool: &&str| Command::new(tool).arg("--version").output().is_ok();
    let tool = ["micromamba", "mamba", "conda"]
        .into_iter()
        .find(is_on_path)
        .context("no conda client is on the PATH")?;
    eprintln!("installing {} from conda-forge", CONDA_PACKAGES.join(", "));
    let prefix = staging.join("conda");
    run(Command::new(tool)
        .args([
            "create",
            "-q",
            "-y",
            "--override-channels",
            "-c",
            "conda-forge",
            "-p",
        ])
        .arg(&prefix)
        .args(CONDA_PACKAGES))?;
    Ok(prefix.join("bin"))
}

fn envtest_platform() -> Result<(&'static str, &'static str)> {
    let platform = format!(
        "{}-{}",
        consts::OS.replace("macos", "darwin"),
        consts::ARCH
            .replace("x86_64", "amd64")
            .replace("aarch64", "arm64")
    );
    let known = ENVTEST_SHA512
        .into_iter()
        .find(|(known, _)| *known == platform);
    known.with_context(|| {
        format!("there is no envtest archive for {platform}; set KUBEBUILDER_ASSETS")
    })
}

fn from_archive(url: &str, sha512: &str, staging: &Path) -> Result<PathBuf> {
    let archive = staging.join("envtest.tar.gz");
    run(Command::new("curl")
        .args([
            "--fail",
            "--silent",
            "--show-error",
            "--location",
            "--output",
        ])
        .arg(&archive)
        .arg(url))?;
    let found = hex(&Sha512::digest(fs::read(&archive)?));
    ensure!(
        found == sha512,
        "{url} has the SHA-512 {found}, not {sha512}"
    );
    run(Command::new("tar")
        .arg("-xzf")
        .arg(&archive)
        .arg("-C")
        .arg(staging))?;
    Ok(staging.join("controller-tools/envtest"))
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let output = command
        .output()
        .with_context(|| format!("cannot run {program}"))?;
    if !output.status.success() {
        bail!(
            "{program} failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use super::*;

    /// Serves an archive in envtest's layout once, and returns its URL and its hash.
    fn serve_archive() -> (String, String) {
        let source = tempfile::tempdir().unwrap();
        let programs = source.path().join("controller-tools/envtest");
        fs::create_dir_all(&programs).unwrap();
        PROGRAMS
            .iter()
            .for_each(|program| fs::write(programs.join(program), program).unwrap());
        run(Command::new("tar")
            .args(["-czf", "archive", "controller-tools"])
            .current_dir(&source))
        .unwrap();
        let archive = fs::read(source.path().join("archive")).unwrap();

        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let served = (
            format!("http://{}/envtest.tar.gz", listener.local_addr().unwrap()),
            hex(&Sha512::digest(&archive)),
        );
        std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream)
                .lines()
                .find(|line| line.as_ref().unwrap().is_empty());
            write!(
                stream,
                "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n",
                archive.len()
            )
            .unwrap();
            stream.write_all(&archive).unwrap();
        });
        served
    }

    #[test]
    fn an_archive_with_the_right_hash_is_unpacked() {
        let ((url, sha512), staging) = (serve_archive(), tempfile::tempdir().unwrap());
        let assets = Assets::at(&from_archive(&url, &sha512, staging.path()).unwrap()).unwrap();
        assert_eq!(fs::read_to_string(assets.program("etcd")).unwrap(), "etcd");
    }

    #[test]
    fn an_archive_with_another_hash_is_not_unpacked() {
        let ((url, _), staging) = (serve_archive(), tempfile::tempdir().unwrap());
        let error = from_archive(&url, ENVTEST_SHA512[0].1, staging.path()).unwrap_err();
        assert!(error.to_string().contains("has the SHA-512"), "{error}");
        assert!(!staging.path().join("controller-tools").exists());
    }
}
