//! A CronJob's schedule and time zone.

use std::ops::RangeInclusive;

use crate::testing::builtin::field::Field;

/// Each field's numbers, and the names that stand for the first of them.
const FIELDS: [(RangeInclusive<usize>, &str); 5] = [
    (0..=59, ""),
    (0..=23, ""),
    (1..=31, ""),
    (1..=12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    (0..=6, "sun mon tue wed thu fri sat"),
];
const DESCRIPTORS: &str = "yearly annually monthly weekly daily midnight hourly";
/// The folders of the time zone database. The fake has no list of the zones in them.
const AREAS: &str = "Africa America Antarctica Arctic Asia Atlantic Australia Brazil Canada Chile \
                     Etc Europe Indian Mexico Pacific US posix right";

pub(super) fn validate(schedule: Field<'_>) {
    let text = schedule.text();
    let fields: Vec<_> = text.split_whitespace().collect();
    if text.contains("TZ") {
        schedule.invalid("cannot use TZ or CRON_TZ in schedule, use timeZone field instead");
    } else if let Some(name) = text.strip_prefix('@') {
        let is_known = name.starts_with("every ") || DESCRIPTORS.split(' ').any(|it| it == name);
        schedule.invalid_if(!is_known, "unrecognized descriptor");
    } else if fields.len() != FIELDS.len() {
        let count = fields.len();
        schedule.invalid(format_args!("expected exactly 5 fields, found {count}"));
    } else {
        for (field, (numbers, names)) in fields.iter().zip(FIELDS) {
            let mut ranges = field.split(',').filter(|range| !range.is_empty());
            schedule.invalid_if(
                !ranges.all(|range| is_range(range, &numbers, names)),
                format_args!("{field} is not within {numbers:?}"),
            );
        }
    }
}

fn is_range(text: &str, numbers: &RangeInclusive<usize>, names: &str) -> bool {
    let number = |text: &str| {
        let mut names = names.split_whitespace();
        let named = names.position(|name| name.eq_ignore_ascii_case(text));
        let number = named.map(|at| at + numbers.start()).or(text.parse().ok());
        number.filter(|number| numbers.contains(number))
    };
    let (range, step) = text.split_once('/').unwrap_or((text, "1"));
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    let is_ordered = number(first).is_some_and(|first| Some(first) <= number(last));
    (matches!(first, "*" | "?") || is_ordered) && step.parse::<u64>().is_ok_and(|step| step > 0)
}

pub(super) fn time_zone(zone: Field<'_>) {
    let name = zone.text();
    let is_unknown = match name.split_once('/') {
        Some((area, _)) => !AREAS.split_whitespace().any(|known| known == area),
        None => name.is_empty() || name.eq_ignore_ascii_case("local"),
    };
    zone.invalid_if(is_unknown || name.contains(' '), "unknown time zone");
}
