//! An applier's writes to an object, for a caller that must tell them from everybody else's.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;

use super::lock;

/// Later writes are not noted, and so count as somebody else's.
const MAX_WRITES: usize = 64;

/// A write that the server stored.
#[derive(Clone)]
pub(crate) struct Written {
    /// The object that the write was based on, if the call saw one.
    pub before: Option<Arc<[u8]>>,
    pub after: Arc<[u8]>,
    pub manager: String,
    pub subresource: String,
}

type Writes = Arc<Mutex<Vec<Written>>>;

/// The open logs, by their object's uid.
#[derive(Clone, Default)]
pub(crate) struct WriteLogs(Arc<Mutex<HashMap<String, Vec<Writes>>>>);

/// The writes to one object since this was opened.
pub(crate) struct WriteLog {
    all: WriteLogs,
    uid: String,
    writes: Writes,
}

impl WriteLogs {
    pub fn open(&self, uid: &str) -> WriteLog {
        let writes = Writes::default();
        let mut all = lock(&self.0);
        all.entry(uid.to_owned()).or_default().push(writes.clone());
        WriteLog {
            all: self.clone(),
            uid: uid.to_owned(),
            writes,
        }
    }

    pub fn note(&self, uid: &str, written: impl Fn() -> Written) {
        for writes in lock(&self.0).get(uid).into_iter().flatten() {
            let mut writes = lock(writes);
            if writes.len() < MAX_WRITES {
                writes.push(written());
            }
        }
    }
}

impl WriteLog {
    pub fn writes(&self) -> Vec<Written> {
        lock(&self.writes).clone()
    }
}

impl Drop for WriteLog {
    fn drop(&mut self) {
        let mut all = lock(&self.all.0);
        if let Some(open) = all.get_mut(&self.uid) {
            open.retain(|writes| !Arc::ptr_eq(writes, &self.writes));
            if open.is_empty() {
                all.remove(&self.uid);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_has_only_its_objects_writes_since_it_was_opened_and_leaves_nothing_behind() {
        let logs = WriteLogs::default();
        let written = || Written {
            before: None,
            after: Arc::from([]),
            manager: "me".into(),
            subresource: String::new(),
        };
        let first = logs.open("a");
        logs.note("a", written);
        let second = logs.open("a");
        logs.note("a", written);
        logs.note("b", written);
        assert_eq!([first.writes().len(), second.writes().len()], [2, 1]);
        drop((first, second));
        assert!(lock(&logs.0).is_empty());
    }
}
