//! Timing.

use std::hint::black_box;
use std::time::{Duration, Instant};

const ROUNDS: usize = 41;
const ROUND: Duration = Duration::from_millis(10);

/// Makes a task of a function, whose result is dropped within the measured time.
pub fn task<'a, T>(mut work: impl FnMut() -> T + 'a) -> Box<dyn FnMut() + 'a> {
    Box::new(move || drop(black_box(work())))
}

/// The median microseconds of each task. They take turns, so that a busy machine slows them alike.
pub fn compare<const N: usize>(mut tasks: [Box<dyn FnMut() + '_>; N]) -> [f64; N] {
    let mut samples = [const { Vec::new() }; N];
    for _ in 0..ROUNDS {
        for (task, samples) in tasks.iter_mut().zip(&mut samples) {
            let started = Instant::now();
            let mut runs = 0_u32;
            while started.elapsed() < ROUND {
                // In growing batches, so that reading the clock is not what is measured.
                let batch = runs / 4 + 1;
                (0..batch).for_each(|_| task());
                runs += batch;
            }
            samples.push(started.elapsed().as_secs_f64() * 1e6 / f64::from(runs));
        }
    }
    samples.map(median)
}

/// The microseconds of something that can happen only once, and its result.
pub fn once<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let started = Instant::now();
    let result = work();
    (started.elapsed().as_secs_f64() * 1e6, result)
}

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
