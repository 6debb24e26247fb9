//! A child process that cannot outlive this one.

use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// The shell waits for the end of its standard input, which comes however this process ends: by
/// return, panic, Ctrl-C or SIGKILL. No destructor or signal handler covers all of those.
const SUPERVISOR: &str = r#"
exec 3<&0
"$@" </dev/null &
child=$!
{ read -r _ <&3; kill -9 "$child"; } &
watcher=$!
wait "$child"
kill "$watcher" 2>/dev/null || true
"#;

pub(crate) struct Supervised(Child);

impl Supervised {
    pub fn spawn(
        program: &Path,
        arguments: &[String],
        folder: &Path,
        log: &str,
    ) -> io::Result<Self> {
        let log = File::create(folder.join(log))?;
        let mut shell = Command::new("sh");
        shell
            .args(["-c", SUPERVISOR, "sh"])
            .arg(program)
            .args(arguments)
            .current_dir(folder);
        // In a group of its own, the shell does not get the Ctrl-C that it has to clean up after.
        shell
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(log.try_clone()?)
            .stderr(log)
            .spawn()
            .map(Self)
    }

    /// Removes the folder once this process is gone, or the result is dropped.
    pub fn remove_at_exit(folder: &Path) -> io::Result<Self> {
        let mut shell = Command::new("sh");
        // The second try is for files that a dying server wrote during the first.
        shell
            .args([
                "-c",
                r#"read -r _; rm -rf "$1" || { sleep 1; rm -rf "$1"; }"#,
                "sh",
            ])
            .arg(folder);
        shell
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .map(Self)
    }

    pub fn has_exited(&mut self) -> bool {
        !matches!(self.0.try_wait(), Ok(None))
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        // Closes standard input first.
        let _ = self.0.wait();
    }
}
