//! Seeded random histories, sent to the real server and to the fake.
//!
//! `FAKE_HISTORIES=5000` sets how many. `FAKE_SEED=17` runs just that one, and prints its requests.

mod author;
mod built_in;
mod dice;
mod digest;
mod subjects;

use futures::{StreamExt, stream};
use serde_json::Value;
use testbed::Cluster;

use self::author::Author;
pub use self::dice::Dice;
use self::digest::Digest;
use self::subjects::Subject;
use crate::difference::Difference;
use crate::wire::{Pair, Step};

struct History {
    /// Each request, with the status of the real server's answer.
    steps: Vec<(u16, Step)>,
    differences: Vec<Difference>,
}

/// Stops early if the two servers may hold different objects.
async fn run(real: &Cluster, subject: &Subject, seed: u64, length: usize) -> History {
    let mut author = Author::new(subject, &real.namespace, seed);
    let mut pair = Pair::new(real, subject.crd.as_ref()).await;
    let mut live = Value::Null;
    let mut steps = Vec::new();
    while steps.len() < length {
        let step = author.step(&live);
        let (code, answer) = pair.ask(step.clone()).await;
        if code < 300 && !step.path.contains("dryRun") && answer != live {
            pair.await_cache(&author.object()).await;
            let is_gone = step.method == "DELETE" && answer["metadata"]["finalizers"].is_null();
            live = if is_gone { Value::Null } else { answer };
        }
        steps.push((code, step));
    }
    History {
        steps,
        differences: pair.differences,
    }
}

fn setting(name: &str) -> Option<u64> {
    Some(std::env::var(name).ok()?.parse().expect(name))
}

/// Runs `count` histories of `length` requests, about each subject in turn.
async fn compare(real: &Cluster, subjects: &[Subject], count: u64, length: usize) {
    let only_seed = setting("FAKE_SEED");
    let count = setting("FAKE_HISTORIES").unwrap_or(count);
    let seeds = only_seed.map_or(0..count, |seed| seed..seed + 1);
    let mut histories = stream::iter(seeds)
        .map(async |seed| {
            let subject = &subjects[seed as usize % subjects.len()];
            (seed, subject, run(real, subject, seed, length).await)
        })
        .buffered(8);
    let mut digest = Digest::default();
    while let Some((seed, subject, history)) = histories.next().await {
        for (code, step) in &history.steps {
            *digest.codes.entry(*code).or_default() += 1;
            if only_seed.is_some() {
                println!("{code} {step}");
            }
        }
        for difference in &history.differences {
            digest.add(&subject.plural, seed, difference);
            if only_seed.is_some() {
                println!("\n{difference}");
            }
        }
    }
    println!("{digest}");
    assert!(
        !digest.has_differences(),
        "the answers differ; FAKE_SEED shows one history"
    );
    if only_seed.is_none() {
        for code in [200, 201, 409, 422] {
            assert!(
                digest.codes.contains_key(&code),
                "no history led to a {code}"
            );
        }
    }
}

#[tokio::test]
async fn histories_of_custom_resources_get_the_real_servers_answers() {
    let real = Cluster::new().await;
    let subjects = subjects::custom_resources();
    for crd in subjects.iter().filter_map(|subject| subject.crd.as_ref()) {
        real.install(crd).await;
    }
    compare(&real, &subjects, 48, 14).await;
}

#[tokio::test]
async fn histories_of_built_in_kinds_get_the_real_servers_answers() {
    let subjects = built_in::all();
    let real = Cluster::with_default_features().await;
    compare(&real, &subjects, 5 * subjects.len() as u64, 6).await;
}
