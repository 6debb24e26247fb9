//! Notices panics on a run's thread. tokio swallows that of a task which nobody awaits, and kube
//! rewords that of a reconcile, so catching them is not enough.

use std::any::Any;
use std::cell::RefCell;
use std::panic;
use std::sync::Once;

thread_local! {
    /// `Some` during a run, with the messages so far.
    static PANICS: RefCell<Option<Vec<String>>> = const { RefCell::new(None) };
}

/// Records this thread's panics for as long as it lives. They are printed as before.
pub(super) struct Panics(());

impl Panics {
    pub fn record() -> Self {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let earlier = panic::take_hook();
            panic::set_hook(Box::new(move |info| {
                let _ = PANICS.try_with(|panics| {
                    panics
                        .borrow_mut()
                        .as_mut()
                        .map(|all| all.push(info.to_string()))
                });
                earlier(info);
            }));
        });
        PANICS.set(Some(Vec::new()));
        Self(())
    }

    /// The first panic since the last call.
    pub fn take(&self) -> Option<String> {
        PANICS.with_borrow_mut(|panics| panics.as_mut()?.drain(..).next())
    }

    /// The message of a panic that was caught. The test may have replaced the hook.
    pub fn explain(&self, payload: &(dyn Any + Send)) -> String {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied());
        self.take()
            .unwrap_or_else(|| format!("panicked: {}", text.unwrap_or_default()))
    }
}

impl Drop for Panics {
    fn drop(&mut self) {
        PANICS.set(None);
    }
}
