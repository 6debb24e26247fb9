//! Finds a controller's faults by disturbing each of its requests in turn.
//!
//! 1. Two runs with no fault give the requests, and the end that every run must reach (`end`).
//! 2. Each further run has a fresh cluster, and a fault at one request or step (`fault`, `plan`).
//! 3. A run (`run`) answers the controller's requests one by one (`wire`), on a paused clock.
//!
//! The first run that fails ends the check (`failure`).

mod director;
mod end;
mod failure;
mod fault;
mod panics;
mod plan;
mod run;
mod wire;

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt;
use std::rc::Rc;
use std::time::Duration;

use futures::future::{FutureExt, LocalBoxFuture};
use kube::Client;

pub use self::director::{Change, Director, Exchange};
use self::end::{End, Expected};
pub use self::failure::{Failure, FailureKind};
pub use self::fault::{Fault, Point};
use self::plan::{Choice, Plan};
use self::run::{Outcome, Trace};
use super::FakeCluster;

type StepResult = Result<(), Box<dyn Error>>;
type Step<'a> = Box<dyn Fn(FakeCluster) -> LocalBoxFuture<'a, StepResult> + 'a>;
type Invariant<'a> = Box<dyn Fn(&FakeCluster) -> Result<(), String> + 'a>;

/// Runs a controller many times, each time with another fault, and checks that it ends as it does
/// with none.
///
/// It takes any controller that is written on kube. Each run has a fresh [`FakeCluster`] with the
/// garbage collector, and a runtime of its own on a paused clock. The controller starts after the
/// first step. Whenever it is idle, workloads [become ready](FakeCluster::make_ready), and then the
/// next step comes.
///
/// | fault | what happens at a request |
/// |---|---|
/// | refused | It gets a 500, and has no effect. |
/// | answer lost | It has its effect, and the controller gets a 504. |
/// | crash | After its effect the controller is dropped, its client goes dead, and a new one starts. |
/// | overtaken | The next step happens just before it. |
/// | stale | Watches hold their events back from here until the controller is idle. |
/// | relist | The same, but then the watches end with a 410, and those events are lost. |
///
/// ```
/// use k8s_openapi::api::core::v1::ConfigMap;
/// use kube::Api;
/// use kube_apply::testing::{FailureKind, Simulation};
///
/// // This controller never tries again.
/// async fn controller(client: kube::Client) {
///     let mut greeting = ConfigMap::default();
///     greeting.metadata.name = Some("greeting".into());
///     let _ = Api::default_namespaced(client).create(&Default::default(), &greeting).await;
///     std::future::pending().await
/// }
///
/// let failure = Simulation::new(controller).check().unwrap_err();
/// assert_eq!(failure.kind(), FailureKind::Diverged);
/// println!("{failure}");
/// ```
#[must_use = "nothing runs until `check` is called"]
pub struct Simulation<'a> {
    controller: Box<dyn Fn(Client) -> LocalBoxFuture<'a, ()> + 'a>,
    steps: Vec<Step<'a>>,
    invariants: Vec<Invariant<'a>>,
    ignored: Vec<String>,
    idle_after: Duration,
    max_writes: usize,
    only: Option<String>,
    seeds: u64,
}

/// What a check that passed has tried.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The runs with one fault.
    by_fault: BTreeMap<Fault, usize>,
    with_several: usize,
    /// The runs in which a step came too early to work.
    inconclusive: usize,
}

impl<'a> Simulation<'a> {
    /// `controller` must run until its future is dropped. If it returns, it is started again, as its
    /// pod would be.
    pub fn new<F: Future + 'a>(controller: impl Fn(Client) -> F + 'a) -> Self {
        Self {
            controller: Box::new(move |client| controller(client).map(drop).boxed_local()),
            steps: Vec::new(),
            invariants: Vec::new(),
            ignored: Vec::new(),
            idle_after: Duration::from_secs(600),
            max_writes: 1000,
            only: None,
            seeds: 0,
        }
    }

    /// Adds something that a user or another program does to the cluster. No fault strikes its requests.
    ///
    /// A step that overtakes a request comes before the controller is idle. If it fails then, as one
    /// that edits a child may, that run proves nothing and is passed over.
    pub fn step(
        mut self,
        step: impl AsyncFn(FakeCluster) -> Result<(), Box<dyn Error>> + 'a,
    ) -> Self {
        let step = Rc::new(step);
        self.steps.push(Box::new(move |cluster| {
            let step = Rc::clone(&step);
            async move { step(cluster).await }.boxed_local()
        }));
        self
    }

    /// Adds a condition that must hold after each write of the controller, and whenever it is idle.
    ///
    /// [`FakeCluster::objects`] reads the cluster for it.
    pub fn always(mut self, invariant: impl Fn(&FakeCluster) -> Result<(), String> + 'a) -> Self {
        self.invariants.push(Box::new(invariant));
        self
    }

    /// Leaves a path, and all below it, out of the comparison of every object at the end.
    ///
    /// Spell it as a failure prints it, such as `.status.conditions[type="Ready"].message`.
    pub fn ignore(mut self, path: impl Into<String>) -> Self {
        let path = path.into();
        self.ignored
            .push(format!(".{}", path.trim_start_matches('.')));
        self
    }

    /// Sets how long the controller must make no write to count as idle. The default is ten minutes.
    ///
    /// It must be longer than the pause after an error. If the controller writes on a timer, it must
    /// also be shorter than that timer.
    pub fn idle_after(self, idle_after: Duration) -> Self {
        Self { idle_after, ..self }
    }

    /// Sets how many writes in one step show that the controller never settles. The default is 1,000.
    pub fn max_writes(self, max_writes: usize) -> Self {
        Self { max_writes, ..self }
    }

    /// Makes only the run that a [`Failure`] names, after the two with no fault.
    pub fn only(self, run: impl Into<String>) -> Self {
        Self {
            only: Some(run.into()),
            ..self
        }
    }

    /// Adds this many runs with several faults each, at random requests.
    pub fn seeds(self, seeds: u64) -> Self {
        Self { seeds, ..self }
    }

    /// Makes the runs. Call it from a plain `#[test]`, since it starts runtimes of its own.
    ///
    /// # Errors
    ///
    /// With the first run that fails.
    pub fn check(&self) -> Result<Report, Failure> {
        let mut first = Plan::new(Choice::None, None);
        let first_end = End::of(&self.finish(&mut first)?.0);
        let mut second = Plan::new(Choice::NoneButShifted, None);
        let second_end = End::of(&self.finish(&mut second)?.0);
        let expected = Expected::new([first_end, second_end], &self.ignored);

        let choices = match &self.only {
            Some(run) => Vec::from_iter(Choice::named(run)),
            None => first.choices(self.steps.len(), self.seeds),
        };
        let mut report = Report::default();
        for choice in choices {
            let mut plan = Plan::new(choice, Some(&first));
            let (cluster, trace) = match run::run(self, &mut plan)? {
                Outcome::Finished(cluster, trace) => (cluster, trace),
                Outcome::Inconclusive => {
                    report.inconclusive += 1;
                    continue;
                }
            };
            if let Some(differences) = expected.differences(End::of(&cluster)) {
                return Err(Failure::new(FailureKind::Diverged, differences, &trace));
            }
            if let Some(unused) = plan.unused().filter(|_| self.only.is_some()) {
                let why =
                    format!("`only` names {unused:?}, but the run had no such request or step");
                return Err(Failure::new(FailureKind::Step, why, &trace));
            }
            match trace.faults[..] {
                [(fault, _)] => *report.by_fault.entry(fault).or_default() += 1,
                _ => report.with_several += 1,
            }
        }
        Ok(report)
    }

    /// One run in which `director` chooses the faults and judges each answer. Nothing is compared.
    #[doc(hidden)]
    pub fn __run(&self, director: &mut dyn Director) -> Result<FakeCluster, Failure> {
        Ok(self.finish(director)?.0)
    }

    fn finish(&self, director: &mut dyn Director) -> Result<(FakeCluster, Trace), Failure> {
        match run::run(self, director)? {
            Outcome::Finished(cluster, trace) => Ok((cluster, trace)),
            Outcome::Inconclusive => {
                let why = "a step failed that had overtaken a request";
                Err(Failure::new(FailureKind::Step, why, &Trace::default()))
            }
        }
    }
}

impl Report {
    /// How many runs there were, with the two that had no fault.
    pub fn runs(&self) -> usize {
        2 + self.by_fault.values().sum::<usize>() + self.with_several + self.inconclusive
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "no run failed: 2 with no fault")?;
        for (fault, count) in &self.by_fault {
            write!(f, ", {count} {fault}")?;
        }
        if self.with_several > 0 {
            write!(f, ", {} at random", self.with_several)?;
        }
        if self.inconclusive > 0 {
            let count = self.inconclusive;
            write!(f, ", {count} passed over since a step came too early")?;
        }
        Ok(())
    }
}

impl fmt::Debug for Simulation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulation")
            .field("steps", &self.steps.len())
            .finish_non_exhaustive()
    }
}
