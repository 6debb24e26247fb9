//! One run: its steps, its controller's requests one by one, and the waits until that is idle.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::task::Poll;
use std::time::Duration;

use futures::future::{FutureExt, LocalBoxFuture};
use http::StatusCode;
use tokio::runtime::{Builder, Handle};
use tokio::time::{Instant, Sleep, sleep, timeout};

use super::director::{Change, Director, Exchange};
use super::fault::{Fault, Point};
use super::panics::Panics;
use super::wire::{Call, Wire};
use super::{Failure, FailureKind, Simulation, StepResult};
use crate::testing::server::{Answer, Content};
use crate::testing::{FakeCluster, Request, failure};

/// As a kubelet waits before it starts a container again.
const RESTART_AFTER: Duration = Duration::from_secs(10);
const LONGEST_STEP: Duration = Duration::from_secs(24 * 3600);
/// A paused clock moves only when nothing can run, so a loop with no pause would never end.
const POLLS_PER_WRITE: usize = 50;
const LEAST_POLLS: usize = 20_000;
/// In writes. A controller that keeps trying until its cache has caught up would never be idle.
const LONGEST_HOLD: usize = 30;
const HISTORY: usize = 16;

pub(super) enum Outcome {
    Finished(FakeCluster, Trace),
    /// A step failed that had overtaken a request.
    Inconclusive,
}

#[derive(Default)]
pub(super) struct Trace {
    pub faults: Vec<(Fault, Point)>,
    pub history: VecDeque<String>,
}

/// Why a run ends early.
enum Stop {
    Failed(FailureKind, String),
    Inconclusive,
}

enum Event {
    Call(Box<Call>),
    StepEnded(Result<(), String>),
    Exited,
    Idle,
}

struct Run<'r, 'a> {
    simulation: &'r Simulation<'a>,
    director: &'r mut dyn Director,
    panics: &'r Panics,
    cluster: FakeCluster,
    trace: Trace,
    began: Instant,
    time_told: Instant,
    /// The revision up to which the director has been told of changes.
    revision: u64,
    controller: Option<(LocalBoxFuture<'r, ()>, Wire)>,
    steps_begun: usize,
    step: Option<RunningStep<'r>>,
    idle: Pin<Box<Sleep>>,
    /// `Stale` or `Relist`, while watches are held, with the number of writes since.
    hold: Option<(Fault, usize)>,
    counts: HashMap<(String, String), usize>,
    /// The controller's writes in this step, and how many of the last ones changed nothing.
    writes: usize,
    idle_writes: usize,
    /// How often the run has been polled since the clock last moved.
    polls: (Instant, usize),
}

struct RunningStep<'r> {
    future: LocalBoxFuture<'r, Result<(), String>>,
    is_early: bool,
}

pub(super) fn run(
    simulation: &Simulation<'_>,
    director: &mut dyn Director,
) -> Result<Outcome, Failure> {
    let refuse = |why: String| Failure::new(FailureKind::Step, why, &Trace::default());
    let mut builder = Builder::new_current_thread();
    let runtime = builder.enable_all().start_paused(true).build();
    let runtime = runtime.map_err(|error| refuse(format!("cannot start a runtime: {error}")))?;
    // Only trying tells an async test from `spawn_blocking`, where it works.
    let probe = AssertUnwindSafe(|| runtime.block_on(async {}));
    if Handle::try_current().is_ok() && catch_unwind(probe).is_err() {
        runtime.shutdown_background();
        let why =
            "`check` starts runtimes of its own, so call it from a `#[test]` that is not async";
        return Err(refuse(why.to_owned()));
    }
    // kube's and our own jitter comes from here, so that a run can be repeated.
    let own_seed = fastrand::get_seed();
    fastrand::seed(director.is_shifted().into());
    let panics = Panics::record();
    let outcome = runtime.block_on(async {
        let mut run = Run::new(simulation, director, &panics);
        match run.play().await {
            Ok(()) => Ok(Outcome::Finished(run.cluster, run.trace)),
            Err(Stop::Inconclusive) => Ok(Outcome::Inconclusive),
            Err(Stop::Failed(kind, details)) => Err(Failure::new(kind, details, &run.trace)),
        }
    });
    fastrand::seed(own_seed);
    outcome
}

impl<'r, 'a> Run<'r, 'a> {
    fn new(
        simulation: &'r Simulation<'a>,
        director: &'r mut dyn Director,
        panics: &'r Panics,
    ) -> Self {
        let cluster = FakeCluster::new().with_garbage_collector();
        if director.is_shifted() {
            cluster.server().shift();
        }
        Self {
            simulation,
            director,
            panics,
            cluster,
            trace: Trace::default(),
            began: Instant::now(),
            time_told: Instant::now(),
            revision: 0,
            controller: None,
            steps_begun: 0,
            step: None,
            idle: Box::pin(sleep(simulation.idle_after)),
            hold: None,
            counts: HashMap::new(),
            writes: 0,
            idle_writes: 0,
            polls: (Instant::now(), 0),
        }
    }

    async fn play(&mut self) -> Result<(), Stop> {
        self.begin_step(false).await?;
        if let Some(step) = &mut self.step {
            let result = (&mut step.future).await;
            self.end_step(result)?;
        }
        self.start_controller(Duration::ZERO);
        loop {
            match self.next_event().await? {
                Event::Call(call) => self.answer(*call).await?,
                Event::StepEnded(result) => self.end_step(result)?,
                Event::Exited => {
                    self.note("the controller returned, and is started again");
                    self.start_controller(RESTART_AFTER);
                }
                Event::Idle if self.when_idle().await? => self.wait_anew(),
                Event::Idle => return Ok(()),
            }
        }
    }

    /// Does the next thing that the controller can react to. `false` if there is none.
    async fn when_idle(&mut self) -> Result<bool, Stop> {
        if self.end_hold() || self.step.is_some() {
            return Ok(true);
        }
        self.check_invariants()?;
        self.tell_time();
        self.cluster.make_ready();
        if self.tell_of_others() {
            self.note("workloads become ready");
            return Ok(true);
        }
        if self.steps_begun >= self.simulation.steps.len() {
            return Ok(false);
        }
        let point = Point::Step(self.steps_begun + 1);
        if let Some(fault @ (Fault::Stale | Fault::Relist)) = self.director.fault_at(&point, None) {
            self.strike(fault, point);
        }
        self.begin_step(false).await.map(|()| true)
    }

    /// `false` if no watch is held.
    fn end_hold(&mut self) -> bool {
        let (Some((hold, _)), Some((_, wire))) = (self.hold.take(), &self.controller) else {
            return false;
        };
        wire.release_events(hold == Fault::Relist);
        self.note(match hold {
            Fault::Relist => "the watches end with a 410",
            _ => "the watches catch up",
        });
        true
    }

    async fn next_event(&mut self) -> Result<Event, Stop> {
        poll_fn(|context| {
            self.count_poll()?;
            if let Some(step) = &mut self.step
                && let Poll::Ready(result) = step.future.poll_unpin(context)
            {
                return Poll::Ready(Ok(Event::StepEnded(result)));
            }
            if let Some((controller, wire)) = &mut self.controller {
                let polled = catch_unwind(AssertUnwindSafe(|| controller.poll_unpin(context)));
                let panicked = |message| Stop::Failed(FailureKind::Panicked, message);
                let polled = polled.map_err(|payload| panicked(self.panics.explain(&*payload)))?;
                self.panics.take().map_or(Ok(()), |it| Err(panicked(it)))?;
                if polled.is_ready() {
                    return Poll::Ready(Ok(Event::Exited));
                }
                if let Poll::Ready(Some(call)) = wire.calls.poll_recv(context) {
                    return Poll::Ready(Ok(Event::Call(Box::new(call))));
                }
            }
            self.idle.poll_unpin(context).map(|()| Ok(Event::Idle))
        })
        .await
    }

    fn count_poll(&mut self) -> Result<(), Stop> {
        let now = Instant::now();
        let (since, count) = self.polls;
        self.polls = (now, if since == now { count + 1 } else { 0 });
        let most = self.simulation.max_writes.saturating_mul(POLLS_PER_WRITE);
        if count > most.max(LEAST_POLLS) {
            let why = "It runs in a loop with no pause, although it writes little or nothing.";
            return Err(Stop::Failed(FailureKind::NeverSettled, why.to_owned()));
        }
        Ok(())
    }

    fn start_controller(&mut self, delay: Duration) {
        let (wire, client) = Wire::new();
        let start = &self.simulation.controller;
        let controller = async move {
            sleep(delay).await;
            start(client).await;
        };
        self.hold = None;
        self.controller = Some((controller.boxed_local(), wire));
    }

    /// Runs the next step to its end, unless it waits for the clock or the controller.
    async fn begin_step(&mut self, is_early: bool) -> Result<(), Stop> {
        let Some(step) = self.simulation.steps.get(self.steps_begun) else {
            return Ok(());
        };
        self.steps_begun += 1;
        self.writes = 0;
        self.note(Point::Step(self.steps_begun));
        self.director.step_begins();
        self.tell_time();
        let mut future = guarded(step(self.cluster.clone()), self.panics).boxed_local();
        let ended = timeout(Duration::from_millis(1), &mut future).await;
        self.step = Some(RunningStep { future, is_early });
        ended.map_or(Ok(()), |result| self.end_step(result))
    }

    fn end_step(&mut self, result: Result<(), String>) -> Result<(), Stop> {
        let is_early = self.step.take().is_some_and(|step| step.is_early);
        self.tell_of_others();
        self.wait_anew();
        result.map_err(|why| match is_early {
            true => Stop::Inconclusive,
            false => {
                let why = format!("step {} failed: {why}", self.steps_begun);
                Stop::Failed(FailureKind::Step, why)
            }
        })
    }

    async fn answer(&mut self, (request, caller): Call) -> Result<(), Stop> {
        // Leader election writes for ever, and is no part of the controller's work.
        if request
            .uri()
            .path()
            .starts_with("/apis/coordination.k8s.io/")
        {
            let _ = caller.send(self.cluster.response(self.cluster.answer(&request)));
            self.tell_of_others();
            return Ok(());
        }
        let point = self.name(&request);
        let can_overtake = self.step.is_none() && self.steps_begun < self.simulation.steps.len();
        let fault = self.director.fault_at(&point, Some(&request));
        let fault = fault.filter(|fault| *fault != Fault::Overtaken || can_overtake);
        if let Some(fault) = fault {
            self.strike(fault, point.clone());
        }
        if fault == Some(Fault::Overtaken) {
            self.begin_step(true).await?;
        }

        self.tell_of_others();
        self.tell_time();
        let mut answer = match fault {
            Some(Fault::Refused) => injected(StatusCode::INTERNAL_SERVER_ERROR),
            _ => self.cluster.answer(&request),
        };
        self.judge(&point, &request, &answer)?;
        match fault {
            Some(Fault::AnswerLost) => answer = injected(StatusCode::GATEWAY_TIMEOUT),
            Some(Fault::Crash) => {
                self.start_controller(RESTART_AFTER.min(self.simulation.idle_after / 2));
                return Ok(());
            }
            _ => {}
        }
        let is_watch = matches!(answer.content, Content::Watch(_));
        let mut response = self.cluster.response(answer);
        if let Some((_, wire)) = self.controller.as_ref().filter(|_| is_watch) {
            response = response.map(|events| wire.gated(events, self.director.lag(&request)));
        }
        let _ = caller.send(response);
        Ok(())
    }

    fn name(&mut self, request: &Request) -> Point {
        let method = match request.flag("watch") {
            Some(true) => "WATCH".to_owned(),
            _ => request.method().to_string(),
        };
        let path = request.uri().path().to_owned();
        let count = self.counts.entry((method.clone(), path.clone()));
        let count = count.or_default();
        *count += 1;
        Point::Request {
            method,
            path,
            count: *count,
        }
    }

    fn strike(&mut self, fault: Fault, point: Point) {
        if let (Fault::Stale | Fault::Relist, Some((_, wire))) = (fault, &self.controller) {
            wire.hold_events();
            self.hold = self.hold.max(Some((fault, 0)));
        }
        self.note(format_args!("FAULT: {}", fault.at(&point)));
        self.trace.faults.push((fault, point));
        self.wait_anew();
    }

    /// Checks what a request has done.
    fn judge(&mut self, point: &Point, request: &Request, answer: &Answer) -> Result<(), Stop> {
        let changes = self.take_changes();
        let code = answer.code.as_u16();
        if request.is_write() {
            let is_idle = changes.is_empty();
            let effect = if is_idle { ", no change" } else { "" };
            self.note(format_args!("{point} -> {code}{effect}"));
            match &mut self.hold {
                Some((_, LONGEST_HOLD..)) => _ = self.end_hold(),
                Some((_, writes)) => *writes += 1,
                None => self.writes += 1,
            }
            self.idle_writes = if is_idle { self.idle_writes + 1 } else { 0 };
            self.wait_anew();
        }
        let exchange = Exchange {
            cluster: &self.cluster,
            point,
            request,
            agent: request.header(http::header::USER_AGENT),
            code,
            answer: match &answer.content {
                Content::Json(json) => json,
                _ => &[],
            },
            changes: &changes,
        };
        let judged = self.director.answered(&exchange);
        judged.map_err(|(kind, why)| Stop::Failed(kind, why))?;
        if !changes.is_empty() {
            self.check_invariants()?;
        }
        if self.writes < self.simulation.max_writes || !request.is_write() {
            return Ok(());
        }
        let mut why = format!(
            "It made {} writes in step {}.",
            self.writes, self.steps_begun
        );
        if self.idle_writes > self.writes / 2 {
            why += "\nMost changed nothing. If it writes on a timer by design, set `.idle_after(..)` below that timer.";
        }
        Err(Stop::Failed(FailureKind::NeverSettled, why))
    }

    fn check_invariants(&self) -> Result<(), Stop> {
        self.simulation.invariants.iter().try_for_each(|invariant| {
            catch_unwind(AssertUnwindSafe(|| invariant(&self.cluster)))
                .unwrap_or_else(|payload| Err(self.panics.explain(&*payload)))
                .map_err(|why| Stop::Failed(FailureKind::Invariant, why))
        })
    }

    fn take_changes(&mut self) -> Vec<Change> {
        Change::since(&self.cluster.server(), &mut self.revision)
    }

    /// Whether anybody but the controller has changed something.
    fn tell_of_others(&mut self) -> bool {
        let changes = self.take_changes();
        self.director.others_changed(&changes);
        !changes.is_empty()
    }

    /// Moves the cluster's clock by as much as the runtime's.
    fn tell_time(&mut self) {
        let told = std::mem::replace(&mut self.time_told, Instant::now());
        self.cluster.server().pass_time(told.elapsed());
    }

    fn wait_anew(&mut self) {
        self.idle.set(sleep(self.simulation.idle_after));
    }

    fn note(&mut self, what: impl fmt::Display) {
        let history = &mut self.trace.history;
        if history.len() >= HISTORY + self.trace.faults.len() {
            // A fault stays in view, however much follows it.
            let oldest = history.iter().position(|line| !line.contains("FAULT"));
            history.remove(oldest.unwrap_or(0));
        }
        let seconds = self.began.elapsed().as_secs();
        history.push_back(format!("{seconds:>6}  {what}"));
    }
}

/// A step that ends with an error in place of a panic or of waiting for ever.
async fn guarded(step: LocalBoxFuture<'_, StepResult>, panics: &Panics) -> Result<(), String> {
    match timeout(LONGEST_STEP, AssertUnwindSafe(step).catch_unwind()).await {
        Ok(Ok(result)) => result.map_err(|error| error.to_string()),
        Ok(Err(payload)) => Err(panics.explain(&*payload)),
        Err(_) => Err("it did not end within a simulated day".to_owned()),
    }
}

fn injected(code: StatusCode) -> Answer {
    failure::Failure::new(code, "injected by the simulation").into()
}
