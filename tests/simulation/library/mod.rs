//! A seeded simulation of the library.
//!
//! Each seed makes a few parents with children and options (`world`). A controller on the library
//! keeps them (`operator`), others meddle (`actors`), and faults strike at random (`director`). A
//! model that shares no code with the library judges each write, and the end (`model`).
//! `bundles` does the same for bundles.
//!
//! `SIMULATION_SEEDS=0..5000` sets the seeds. `cargo xtask simulate` does so in a release build.

mod actors;
mod bundles;
mod director;
mod logs;
mod model;
mod operator;
mod world;

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use kube_apply::testing::Simulation;

use self::actors::Actors;
use self::director::Chance;
use self::world::World;

/// How many steps meddle, between the first and the two last ones.
const ACTIONS: usize = 7;

fn run(seed: u64) -> Result<(), String> {
    run_in(World::new, seed)
}

fn run_in(world: fn(&mut fastrand::Rng) -> World, seed: u64) -> Result<(), String> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let world = Arc::new(world(&mut rng));
    let aim = Rc::new(RefCell::new(None));
    let actors = &Actors::new(&world, rng.fork(), Rc::clone(&aim));
    let tokens = Arc::new(AtomicU64::new(0));
    let mut simulation = Simulation::new(|client| operator::run(client, &world, &tokens))
        .idle_after(Duration::from_secs(100))
        // Two replicas overwrite each other's status until both caches have caught up.
        .max_writes(10_000)
        .step(async |cluster| actors.set_up(&cluster).await);
    for _ in 0..ACTIONS {
        simulation = simulation.step(async |cluster| actors.meddle(&cluster).await);
    }
    let simulation = simulation
        .step(async |cluster| actors.release(&cluster).await)
        .step(async |_| Ok(()));

    let mut chance = Chance::new(&world, rng, aim);
    let (ran, logged_secret) = logs::scan(|| simulation.__run(&mut chance));
    let verdict = match (ran, logged_secret) {
        (Err(failure), _) => Err(failure.to_string()),
        (_, Some(line)) => Err(format!("a Secret's value was logged: {line}")),
        _ => chance.model.check_end(),
    };
    let actions = actors.history.borrow().join("\n");
    verdict.map_err(|why| format!("seed {seed}: {why}\n\n{world:#?}\n{actions}"))
}

/// Runs the seeds on all cores, and fails with the first few that do.
fn run_all(run: fn(u64) -> Result<(), String>) {
    let seeds = std::env::var("SIMULATION_SEEDS").unwrap_or_else(|_| "0..300".to_owned());
    let (start, end) = seeds.split_once("..").expect("SIMULATION_SEEDS is a range");
    let seeds: Range<u64> = start.parse().unwrap()..end.parse().unwrap();
    let (next, total) = (AtomicU64::new(seeds.start), seeds.end - seeds.start);
    let work = || {
        let mut failures = Vec::new();
        loop {
            let seed = next.fetch_add(1, Ordering::Relaxed);
            if seed >= seeds.end {
                return failures;
            }
            if (seed - seeds.start) % 1000 == 999 {
                eprintln!("{} of {total} seeds", seed - seeds.start + 1);
            }
            if let Err(failure) = run(seed) {
                eprintln!("{}", Vec::from_iter(failure.lines().take(3)).join(" "));
                failures.push(failure);
            }
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let failures: Vec<_> = std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..cores).map(|_| scope.spawn(work)));
        let results = threads.into_iter().map(|thread| thread.join().unwrap());
        results.flatten().collect()
    });
    assert!(
        failures.is_empty(),
        "{} of {total} seeds failed. One of them:\n{}",
        failures.len(),
        failures[0]
    );
}

#[test]
fn the_guards_of_children_hold_under_random_faults() {
    run_all(run);
}

#[test]
fn the_guards_of_bundles_hold_under_random_faults() {
    run_all(bundles::run);
}

/// These meet a case that the first few hundred seeds do not.
#[test]
fn the_guards_hold_in_rare_cases() {
    for (seed, case) in [
        (473, "a stranger's object with a child's name goes"),
        (1976, "an object goes that a parent failed to adopt"),
        (6829, "the outcome of a status edit is unknown"),
        (78002, "the same, for a second parent"),
    ] {
        run(seed).unwrap_or_else(|failure| panic!("{case}: {failure}"));
    }
}

#[test]
fn a_recreate_leaves_alone_what_a_stranger_creates_in_its_gap() {
    // Few seeds meet that gap, and this one does.
    run_in(World::of_recreates, 184).unwrap();
}
