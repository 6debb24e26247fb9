//! Strikes at random, and shows the model all that happens.

use std::time::Duration;

use fastrand::Rng;
use kube_apply::testing::__simulation::{Change, Director, Exchange, Fault, Point};
use kube_apply::testing::{FailureKind, Request};

use super::ACTIONS;
use super::actors::Aim;
use super::model::Model;
use super::world::World;

const MOST_FAULTS: usize = 6;

pub struct Chance<'a> {
    pub model: Model<'a>,
    rng: Rng,
    aim: Aim,
    steps_begun: usize,
    faults: usize,
}

impl<'a> Chance<'a> {
    pub fn new(world: &'a World, rng: Rng, aim: Aim) -> Self {
        Self {
            model: Model::new(world),
            rng,
            aim,
            steps_begun: 0,
            faults: 0,
        }
    }
}

impl Director for Chance<'_> {
    fn fault_at(&mut self, point: &Point, request: Option<&Request>) -> Option<Fault> {
        if self.steps_begun > ACTIONS + 1 {
            return None;
        }
        // In a hundred. A race does the most harm at a delete or a migration, and none at a list.
        let (to_overtake, to_fail) = match (point, request.is_some_and(Request::is_write)) {
            (Point::Step(_), _) => (0, 30),
            _ if self.steps_begun == 1 => (2, 3),
            (Point::Request { method, .. }, _) if method == "DELETE" => (45, 15),
            (Point::Request { path, .. }, false) if path.contains("/apps/") => (25, 5),
            _ if request.is_some_and(moves_fields) => (70, 12),
            (_, true) => (14, 12),
            (Point::Request { path, .. }, _) if path.ends_with('s') => (0, 3),
            (_, false) => (6, 4),
        };
        let drawn = self.rng.u8(..100);
        if drawn < to_overtake && self.steps_begun <= ACTIONS {
            let name = request?.uri().path().rsplit('/').next();
            self.aim.replace(name.map(str::to_owned));
            return Some(Fault::Overtaken);
        }
        let others = Fault::ALL.into_iter().filter(|it| *it != Fault::Overtaken);
        let strikes = drawn >= 100 - to_fail && self.faults < MOST_FAULTS;
        self.faults += usize::from(strikes);
        self.rng.choice(Vec::from_iter(others)).filter(|_| strikes)
    }

    fn answered(&mut self, exchange: &Exchange<'_>) -> Result<(), (FailureKind, String)> {
        let is_quiet_time = self.steps_begun == ACTIONS + 3;
        let is_renewal =
            matches!(exchange.point, Point::Request { method, .. } if method == "WATCH");
        let verdict = match is_quiet_time && !is_renewal {
            true => Err("it came after all had settled".to_owned()),
            false => self.model.judge(exchange),
        };
        verdict.map_err(|why| (FailureKind::Invariant, format!("{}: {why}", exchange.point)))
    }

    fn others_changed(&mut self, changes: &[Change]) {
        changes.iter().for_each(|change| self.model.follow(change));
    }

    fn step_begins(&mut self) {
        self.steps_begun += 1;
    }

    /// Each cache is behind by its own amount. That of the parents is never far behind: for as long
    /// as it shows a deleted parent, rounds create children and the collector deletes them.
    fn lag(&mut self, watch: &Request) -> Duration {
        let longest = if watch.uri().path().ends_with("/apps") {
            40
        } else {
            1500
        };
        Duration::from_millis(self.rng.choice([5, 5, 15, 40, longest]).unwrap())
    }
}

fn moves_fields(request: &Request) -> bool {
    request.body().starts_with(b"[")
}
