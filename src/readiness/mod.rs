//! Whether an object has reached the state that its spec asks for.

mod observed;
mod rules;

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use kube::Resource;
use kube::core::{ApiResource, DynamicObject};
use serde::Serialize;

use crate::generated::apimachinery::pkg::apis::meta::v1::ConditionApply;
use crate::schema::ObjectId;
use crate::types::IntoField;
use observed::Observed;

/// How many messages `Display` spells out.
const MESSAGES_SHOWN: usize = 5;

/// The server refuses a condition with a longer message.
const MAX_MESSAGE_BYTES: usize = 32_768;

/// Whether objects have reached the state that their specs ask for, and what they wait for if not.
///
/// It depends on the objects alone, with no request and no clock.
///
/// ```
/// use k8s_openapi::api::batch::v1::Job;
/// use kube_apply::{Readiness, ReadyState};
///
/// let mut job = Job::default();
/// job.metadata.name = Some("migrate".into());
///
/// let readiness = Readiness::of(&job);
/// assert_eq!(readiness.state(), ReadyState::InProgress);
/// assert_eq!(readiness.to_string(), "Job migrate has not completed");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Readiness {
    state: ReadyState,
    /// Sorted, so that the order in which objects were judged changes no condition.
    messages: BTreeSet<String>,
}

/// The verdict of a [`Readiness`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ReadyState {
    /// The object is as its spec asks.
    Ready,
    /// It is not there yet.
    InProgress,
    /// Its controller reports that it is stuck. It may still recover.
    Failed,
    /// It is being deleted.
    Terminating,
}

impl Readiness {
    /// Judges an object by the rule for its kind.
    ///
    /// A kind with no rule of its own goes by `status.observedGeneration` and the conditions `Stalled`,
    /// `Reconciling` and `Ready`. So a custom resource that has no status yet is ready.
    ///
    /// An object that names no kind is in progress; use [`of_dynamic`](Self::of_dynamic) for it.
    pub fn of<K: Resource + Serialize>(object: &K) -> Self {
        Self::of_kind(object, None)
    }

    /// Like [`of`](Self::of), for an object that may lack `apiVersion` and `kind`. The server leaves
    /// those out of the items of a built-in kind's list.
    pub fn of_dynamic(object: &DynamicObject, resource: &ApiResource) -> Self {
        Self::of_kind(object, Some((&resource.group, &resource.kind)))
    }

    /// `kind` is the group and the kind. Without it the object must name its own.
    pub(crate) fn of_kind<K: Resource + Serialize>(object: &K, kind: Option<(&str, &str)>) -> Self {
        let metadata = object.meta();
        let json = serde_json::to_value(object);
        let observed = json.as_ref().map(|json| Observed::new(json, metadata));
        let kind = kind.or_else(|| observed.ok()?.group_and_kind());
        let verdict = match observed {
            Ok(observed) => rules::judge(observed, kind),
            Err(_) => rules::waiting("cannot be serialized"),
        };
        let (group, kind) = kind.unwrap_or(("", "object"));
        let id = ObjectId::new(
            group,
            kind,
            metadata.namespace.as_deref(),
            metadata.name.as_deref(),
        );
        Self::new(verdict.state, format!("{id} {}", verdict.predicate))
    }

    /// The outcome of a rule of your own. Keep times out of `message`, or each condition will differ.
    pub fn new(state: ReadyState, message: impl Into<String>) -> Self {
        Self {
            state,
            messages: BTreeSet::from([message.into()]),
        }
    }

    /// The first of failed, terminating, in progress and ready that any part has, with the messages
    /// of those parts. It is ready if there are none, and their order makes no difference.
    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self {
            state: ReadyState::Ready,
            messages: BTreeSet::new(),
        };
        for part in parts {
            if part.state == all.state {
                all.messages.extend(part.messages);
            } else if part.state.severity() > all.state.severity() {
                all = part;
            }
        }
        all
    }

    /// The verdict.
    pub fn state(&self) -> ReadyState {
        self.state
    }

    /// Whether the state is [`ReadyState::Ready`].
    pub fn is_ready(&self) -> bool {
        self.state == ReadyState::Ready
    }

    /// Whether the state is [`ReadyState::Failed`].
    pub fn is_failed(&self) -> bool {
        self.state == ReadyState::Failed
    }

    /// A condition that is `"True"` when ready. Its reason is the state's name, and its message this
    /// value's `Display`. [`put_condition`](crate::Conditions::put_condition) gives it its time.
    pub fn to_condition(&self, type_: impl IntoField<String>) -> ConditionApply {
        let mut message = self.to_string();
        message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
        ConditionApply::new(type_, self.is_ready(), self.state.name()).with_message(message)
    }
}

impl Display for Readiness {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut messages = self.messages.iter();
        let Some(first) = messages.next() else {
            return f.write_str("nothing to wait for");
        };
        f.write_str(first)?;
        for message in messages.by_ref().take(MESSAGES_SHOWN - 1) {
            write!(f, "; {message}")?;
        }
        match messages.len() {
            0 => Ok(()),
            more => write!(f, "; and {more} more"),
        }
    }
}

impl ReadyState {
    fn severity(self) -> u8 {
        match self {
            Self::Ready => 0,
            Self::InProgress => 1,
            Self::Terminating => 2,
            Self::Failed => 3,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Ready => "Ready",
            Self::InProgress => "InProgress",
            Self::Failed => "Failed",
            Self::Terminating => "Terminating",
        }
    }
}

impl Display for ReadyState {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
