//! What running a command costs.

use std::process::Command;

use anyhow::{Result, ensure};
use wait4::Wait4;

const ROUNDS: usize = 3;

/// Of a process and its children together.
#[derive(Clone, Copy)]
pub struct Cost {
    cpu_seconds: f64,
    peak_mebibytes: f64,
}

impl Cost {
    pub fn of(command: &mut Command) -> Result<Self> {
        let ended = command.spawn()?.wait4()?;
        ensure!(ended.status.success(), "{command:?} failed");
        let used = ended.rusage;
        Ok(Self {
            cpu_seconds: (used.utime + used.stime).as_secs_f64(),
            peak_mebibytes: (used.maxrss >> 20) as f64,
        })
    }
}

/// The tasks take turns, so that a busy machine slows them alike. Of each, the round with the
/// median time counts.
pub fn medians<const N: usize>(tasks: [&dyn Fn() -> Result<Cost>; N]) -> Result<[Cost; N]> {
    let mut samples = [const { Vec::new() }; N];
    for _ in 0..ROUNDS {
        for (task, samples) in tasks.iter().zip(&mut samples) {
            samples.push(task()?);
        }
    }
    Ok(samples.map(|mut samples| {
        samples.sort_by(|left, right| left.cpu_seconds.total_cmp(&right.cpu_seconds));
        samples[ROUNDS / 2]
    }))
}

/// Prints two rows: the ratios of CPU time and of memory, each with its upper limit if it has one.
pub fn print_rows(measure: &str, ours: Cost, other: Cost, limits: [Option<f64>; 2]) {
    let [time_limit, memory_limit] = limits;
    println!(
        "| {measure} | {:.2} CPU s | {:.2} CPU s | {} |",
        ours.cpu_seconds,
        other.cpu_seconds,
        verdict(ours.cpu_seconds / other.cpu_seconds, "time", time_limit),
    );
    println!(
        "| the same, peak memory | {:.0} MiB | {:.0} MiB | {} |",
        ours.peak_mebibytes,
        other.peak_mebibytes,
        verdict(
            ours.peak_mebibytes / other.peak_mebibytes,
            "memory",
            memory_limit
        ),
    );
}

/// The last two cells of a row: the ratio and its target.
pub fn verdict(ratio: f64, quantity: &str, limit: Option<f64>) -> String {
    let target = match limit {
        Some(limit) if ratio <= limit => format!("at most {limit:.2}"),
        Some(limit) => format!("at most {limit:.2}: **missed**"),
        None => String::new(),
    };
    format!("{ratio:.2} times the {quantity} | {target}")
}
