//! A run that failed, told so that it can be read with no knowledge of this library.

use std::fmt;

use super::plan::NO_FAULT;
use super::run::Trace;

/// A run of a [`Simulation`](super::Simulation) that failed.
///
/// It prints the fault, what went wrong, the last writes, and the `.only(..)` that repeats the run.
/// `Debug` prints the same, so that a test can return it with `?`.
#[derive(Clone)]
pub struct Failure {
    kind: FailureKind,
    details: String,
    /// Each fault, with its explanation.
    faults: Vec<(String, &'static str)>,
    history: Vec<String>,
}

/// Why a run failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FailureKind {
    /// It ended with other objects than the runs with no fault.
    Diverged,
    /// The controller deleted an object that is never deleted in the runs with no fault.
    Deleted,
    /// The controller kept writing, or never paused.
    NeverSettled,
    /// A condition of [`always`](super::Simulation::always) did not hold.
    Invariant,
    /// A step failed, or the simulation was set up wrongly.
    Step,
    /// The controller panicked.
    Panicked,
}

impl Failure {
    pub(super) fn new(kind: FailureKind, details: impl Into<String>, trace: &Trace) -> Self {
        let faults = trace.faults.iter();
        Self {
            kind,
            details: details.into(),
            faults: faults
                .map(|(fault, point)| (fault.at(point), fault.explanation()))
                .collect(),
            history: trace.history.iter().map(ToString::to_string).collect(),
        }
    }

    /// Why the run failed.
    pub fn kind(&self) -> FailureKind {
        self.kind
    }

    /// The name of the run, which [`only`](super::Simulation::only) takes.
    pub fn run(&self) -> String {
        let names: Vec<_> = self.faults.iter().map(|(name, _)| name.as_str()).collect();
        match names.is_empty() {
            true => NO_FAULT.to_owned(),
            false => names.join("; "),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.kind {
            FailureKind::Diverged => "the controller left other objects than it does with no fault",
            FailureKind::Deleted => "the controller deleted an object that it keeps with no fault",
            FailureKind::NeverSettled => "the controller never settled",
            FailureKind::Invariant => "a condition that must always hold did not",
            FailureKind::Step => "the test could not go on",
            FailureKind::Panicked => "the controller panicked",
        })?;
        writeln!(f, ":\n")?;
        for line in self.details.lines() {
            writeln!(f, "  {line}")?;
        }
        match self.faults.is_empty() {
            true => writeln!(f, "\nNo fault had been injected.")?,
            false => writeln!(f, "\nThe simulation had injected:")?,
        }
        for (name, explanation) in &self.faults {
            writeln!(f, "  {name}\n    ({explanation})")?;
        }
        if !self.history.is_empty() {
            writeln!(f, "\nThe last writes and steps, in simulated seconds:")?;
        }
        for line in &self.history {
            writeln!(f, "  {line}")?;
        }
        write!(
            f,
            "\nTo repeat just this run, add this before `.check()`:\n  .only({:?})",
            self.run()
        )
    }
}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Failure {}
