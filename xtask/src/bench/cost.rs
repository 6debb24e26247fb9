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

/// Prints two rows: the ratios of CPU time and of memory, each with its upper limit if it has one.
///
/// The two take turns, so that a busy machine slows them alike, and the round with the median time counts.
pub fn compare(
    measure: &str,
    tasks: [&dyn Fn() -> Result<Cost>; 2],
    limits: [Option<f64>; 2],
) -> Result<()> {
    let mut samples = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (task, samples) in tasks.iter().zip(&mut samples) {
            samples.push(task()?);
        }
    }
    let [ours, other] = samples.map(|mut samples| {
        samples.sort_by(|left, right| left.cpu_seconds.total_cmp(&right.cpu_seconds));
        samples[ROUNDS / 2]
    });
    let rows = [
        (
            measure,
            ours.cpu_seconds,
            other.cpu_seconds,
            "CPU s",
            2,
            "time",
        ),
        (
            "the same, peak memory",
            ours.peak_mebibytes,
            other.peak_mebibytes,
            "MiB",
            0,
            "memory",
        ),
    ];
    for ((measure, ours, other, unit, digits, quantity), limit) in rows.into_iter().zip(limits) {
        let ratio = ours / other;
        let target = limit.map_or_else(String::new, |limit| {
            format!(
                "at most {limit:.2}{}",
                if ratio <= limit { "" } else { ": **missed**" }
            )
        });
        println!(
            "| {measure} | {ours:.digits$} {unit} | {other:.digits$} {unit} | {ratio:.2} times the {quantity} | {target} |"
        );
    }
    Ok(())
}
