//! The rows of the table. A missed target goes to standard error.

/// A row in which a higher ratio is better. Times are in microseconds.
pub fn faster(measure: &str, ours: f64, other: f64, at_least: Option<f64>) {
    let ratio = other / ours;
    let decimals = if ratio < 100.0 { 1 } else { 0 };
    let shown = format!("{ratio:.decimals$} times as fast");
    row(measure, [&time(ours), &time(other), &shown]);
    if let Some(target) = at_least.filter(|target| ratio < *target) {
        eprintln!("missed: {measure}: {ratio:.2}, and should be at least {target}");
    }
}

/// A row in which a lower ratio is better. Times are in microseconds.
pub fn within(measure: &str, ours: f64, other: f64, at_most: Option<f64>) {
    let ratio = ours / other;
    let shown = format!("{ratio:.2} times the time");
    row(measure, [&time(ours), &time(other), &shown]);
    if let Some(target) = at_most.filter(|target| ratio > *target) {
        eprintln!("missed: {measure}: {ratio:.2}, and should be at most {target:.2}");
    }
}

/// A row that counts `unit`s, beside a figure to compare with.
pub fn count(measure: &str, ours: usize, unit: &str, against: &str, at_most: usize) {
    row(measure, [&format!("{ours} {unit}"), against, ""]);
    if ours > at_most {
        eprintln!("missed: {measure}: {ours} {unit}, and should be at most {at_most}");
    }
}

fn row(measure: &str, cells: [&str; 3]) {
    println!("| {measure} | {} |", cells.join(" | "));
}

fn time(microseconds: f64) -> String {
    match microseconds {
        ..1e2 => format!("{microseconds:.2} µs"),
        ..1e3 => format!("{microseconds:.0} µs"),
        ..1e6 => format!("{:.2} ms", microseconds / 1e3),
        _ => format!("{:.2} s", microseconds / 1e6),
    }
}
