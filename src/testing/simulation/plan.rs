//! Which faults a run of `check` gets, and what it may delete.

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use super::FailureKind;
use super::director::{Change, Director, Exchange};
use super::end::Name;
use super::fault::{Fault, Point};
use crate::testing::Request;

pub(super) const NO_FAULT: &str = "no fault";
/// A run with random faults gets about half as many.
const MOST_FAULTS: usize = 8;

pub(super) enum Choice {
    None,
    /// With other uids, versions, addresses and times, so that all that depends on them differs.
    NoneButShifted,
    /// The faults that are yet to strike.
    Named(Vec<String>),
    /// Each request is disturbed with a chance of one in `odds`.
    Random {
        seed: u64,
        odds: u64,
    },
}

pub(super) struct Plan<'a> {
    choice: Choice,
    faults: usize,
    undisturbed: Option<&'a Plan<'a>>,
    steps_begun: usize,
    /// The requests that are worth a fault, each with its step, and whether it is a write.
    points: Vec<(Point, usize, bool)>,
    /// The hash of the last answer to each read in this step.
    answers: HashMap<String, u64>,
    /// The objects that were there at some time, and those that anybody deleted.
    seen: BTreeSet<Name>,
    deleted: BTreeSet<Name>,
}

impl Choice {
    pub fn named(run: &str) -> Option<Self> {
        let names = run.split("; ").map(|name| name.trim().to_owned());
        (run != NO_FAULT).then(|| Self::Named(names.collect()))
    }
}

impl<'a> Plan<'a> {
    pub fn new(choice: Choice, undisturbed: Option<&'a Self>) -> Self {
        Self {
            choice,
            faults: 0,
            undisturbed,
            steps_begun: 0,
            points: Vec::new(),
            answers: HashMap::new(),
            seen: BTreeSet::new(),
            deleted: BTreeSet::new(),
        }
    }

    /// The runs that follow from this undisturbed one.
    pub fn choices(&self, steps: usize, seeds: u64) -> Vec<Choice> {
        let mut names = Vec::new();
        for (point, step, is_write) in &self.points {
            let faults = Fault::ALL.into_iter().filter(|fault| match fault {
                Fault::Refused | Fault::Crash => true,
                Fault::Overtaken => *step < steps,
                // At a read these are the same as a refusal, or as at the next write or step.
                Fault::AnswerLost | Fault::Stale | Fault::Relist => *is_write,
            });
            names.extend(faults.map(|fault| fault.at(point)));
        }
        for step in (2..=steps).map(Point::Step) {
            names.extend([Fault::Stale, Fault::Relist].map(|fault| fault.at(&step)));
        }
        let odds = (self.points.len() * 2 / MOST_FAULTS).max(2) as u64;
        let single = names.into_iter().map(|name| Choice::Named(vec![name]));
        let random = (0..seeds).map(|seed| Choice::Random { seed, odds });
        single.chain(random).collect()
    }

    /// A named fault that never struck.
    pub fn unused(&self) -> Option<&str> {
        match &self.choice {
            Choice::Named(names) => names.first().map(String::as_str),
            _ => None,
        }
    }

    /// Watches are renewed, and some reads repeated, for as long as the controller is idle.
    fn is_new(&mut self, exchange: &Exchange<'_>) -> bool {
        match exchange.point {
            _ if exchange.request.is_write() => true,
            Point::Request { method, count, .. } if method == "WATCH" => *count == 1,
            _ => {
                let answer = hash(exchange.answer);
                let uri = exchange.request.uri().to_string();
                self.answers.insert(uri, answer) != Some(answer)
            }
        }
    }
}

impl Director for Plan<'_> {
    fn is_shifted(&self) -> bool {
        matches!(self.choice, Choice::NoneButShifted)
    }

    fn fault_at(&mut self, point: &Point, _: Option<&Request>) -> Option<Fault> {
        match &mut self.choice {
            Choice::Named(names) if !names.is_empty() => Fault::ALL.into_iter().find(|fault| {
                let name = fault.at(point);
                names.extract_if(.., |it| *it == name).count() > 0
            }),
            Choice::Random { seed, odds } if self.faults < MOST_FAULTS => {
                let index = hash((*seed, point)) % (*odds * Fault::ALL.len() as u64);
                let fault = *Fault::ALL.get(index as usize)?;
                self.faults += 1;
                Some(fault)
            }
            _ => None,
        }
    }

    fn step_begins(&mut self) {
        self.steps_begun += 1;
        self.answers.clear();
    }

    fn others_changed(&mut self, changes: &[Change]) {
        for change in changes.iter().filter(|_| self.undisturbed.is_none()) {
            self.seen.insert(change.name());
            self.deleted
                .extend(change.is_deletion().then(|| change.name()));
        }
    }

    fn answered(&mut self, exchange: &Exchange<'_>) -> Result<(), (FailureKind, String)> {
        let Some(undisturbed) = self.undisturbed else {
            if self.is_new(exchange) {
                let is_write = exchange.request.is_write();
                self.points
                    .push((exchange.point.clone(), self.steps_begun, is_write));
            }
            self.others_changed(exchange.changes);
            return Ok(());
        };
        // An object that only this run has is the controller's own to clear away.
        let is_loss = |change: &&Change| {
            change.is_deletion()
                && exchange.request.method() == "DELETE"
                && undisturbed.seen.contains(&change.name())
                && !undisturbed.deleted.contains(&change.name())
                && !change.has_sibling_in(exchange.cluster)
        };
        match exchange.changes.iter().find(is_loss) {
            Some(change) => Err((
                FailureKind::Deleted,
                format!("{} deleted {}", exchange.point, change.name()),
            )),
            None => Ok(()),
        }
    }
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}
