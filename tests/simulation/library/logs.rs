//! Looks for a Secret's value in all that the library and the operator log.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

use super::world::{PASSWORD, PASSWORD_IN_BASE64};

#[derive(Clone, Default)]
struct Scanner(Arc<Mutex<Option<String>>>);

impl Write for Scanner {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(line);
        let as_bytes = format!("{:?}", PASSWORD.as_bytes());
        let spellings = [
            PASSWORD,
            PASSWORD_IN_BASE64,
            as_bytes.trim_matches(['[', ']']),
        ];
        if spellings.iter().any(|secret| text.contains(secret)) {
            *self.0.lock().unwrap() = Some(text.into_owned());
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Also returns a line with such a value, if `work` logs any.
pub fn scan<T>(work: impl FnOnce() -> T) -> (T, Option<String>) {
    let scanner = Scanner::default();
    let writer = scanner.clone();
    let targets = ["kube_apply", "simulation"].map(|target| (target, Level::TRACE));
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(Level::TRACE)
        .without_time()
        .with_writer(move || writer.clone())
        .finish()
        .with(Targets::new().with_targets(targets));
    let result = tracing::subscriber::with_default(subscriber, work);
    let found = scanner.0.lock().unwrap().take();
    (result, found)
}
