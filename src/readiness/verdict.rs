//! What a rule says of an object.

use super::ReadyState;

pub(super) struct Verdict {
    pub state: ReadyState,
    /// What follows the object's name in a sentence.
    pub predicate: String,
}

impl Verdict {
    /// Adds the cause, if there is one and the object is not ready.
    pub fn because(mut self, cause: Option<String>) -> Self {
        if let Some(cause) = cause
            && self.state != ReadyState::Ready
        {
            self.predicate = format!("{}: {cause}", self.predicate);
        }
        self
    }
}

pub(super) fn ready() -> Verdict {
    verdict(ReadyState::Ready, "is ready")
}

pub(super) fn unseen() -> Verdict {
    waiting("waits for its controller to see the latest spec")
}

pub(super) fn waiting(predicate: impl Into<String>) -> Verdict {
    verdict(ReadyState::InProgress, predicate)
}

pub(super) fn failed(predicate: impl Into<String>) -> Verdict {
    verdict(ReadyState::Failed, predicate)
}

pub(super) fn terminating() -> Verdict {
    verdict(ReadyState::Terminating, "is being deleted")
}

fn verdict(state: ReadyState, predicate: impl Into<String>) -> Verdict {
    Verdict {
        state,
        predicate: predicate.into(),
    }
}
