//! What the steps of one call share.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use super::{Retries, lock};

#[derive(Default)]
pub(crate) struct Progress {
    pub retries: Retries,
    before: Mutex<Before>,
    edit_may_have_landed: AtomicBool,
}

/// The object as the call last saw it before its first write.
#[derive(Default)]
struct Before {
    json: Option<Arc<[u8]>>,
    has_written: bool,
}

impl Progress {
    pub fn saw(&self, json: Arc<[u8]>) {
        let mut before = self.lock();
        if !before.has_written {
            before.json = Some(json);
        }
    }

    pub fn before(&self) -> Option<Arc<[u8]>> {
        self.lock().json.clone()
    }

    /// Like [`Self::before`], until the call has written.
    pub fn unwritten(&self) -> Option<Arc<[u8]>> {
        let before = self.lock();
        before.json.clone().filter(|_| !before.has_written)
    }

    /// Notes a write that was stored, or may have been.
    pub fn wrote(&self, is_edit: bool) {
        self.lock().has_written = true;
        self.edit_may_have_landed
            .fetch_or(is_edit, Ordering::Relaxed);
    }

    /// Whether a write of an edit may have been stored since this was last asked.
    pub fn take_edit_may_have_landed(&self) -> bool {
        self.edit_may_have_landed.swap(false, Ordering::Relaxed)
    }

    fn lock(&self) -> MutexGuard<'_, Before> {
        lock(&self.before)
    }
}
