//! What running a command costs.

use std::process::Command;

use anyhow::{Result, ensure};
use wait4::Wait4;

const ROUNDS: usize = 3;

/// Of a process and its children together.
#[derive(Clone, Copy)]
pub struct Cost {
    pub cpu_seconds: f64,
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

/// Prints two rows: the ratios of CPU time and of memory. Each may have an upper limit.
pub fn print_rows(measure: &str, ours: Cost, other: Cost, limits: [Option<f64>; 2]) {
    let [time_limit, memory_limit] = limits;
    let time = ours.cpu_seconds / other.cpu_seconds;
    println!(
        "| {measure} | {:.2} CPU s | {:.2} CPU s | {time:.2} times the time |",
        ours.cpu_seconds, other.cpu_seconds,
    );
    report_if_missed(measure, time, time_limit);

    let memory = ours.peak_mebibytes / other.peak_mebibytes;
    println!(
        "| the same, peak memory | {:.0} MiB | {:.0} MiB | {memory:.2} times the memory |",
        ours.peak_mebibytes, other.peak_mebibytes,
    );
    report_if_missed(&format!("{measure}, peak memory"), memory, memory_limit);
}

pub fn report_if_missed(measure: &str, ratio: f64, limit: Option<f64>) {
    if let Some(limit) = limit.filter(|limit| ratio > *limit) {
        eprintln!("missed: {measure}: {ratio:.2}, and should be at most {limit:.2}");
    }
}
