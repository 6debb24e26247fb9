//! Finds what two sequences have in common, in close to linear time.
//!
//! A few edits are found exactly, by Myers' search. Beyond that the sequences are cut at the items
//! that each has once, and the search settles for the best path so far.

use std::hash::Hash;
use std::ops::Range;

use foldhash::{HashMap, HashMapExt};

/// The most edits of one search, and so the cost for each item at worst.
const MAX_EDITS: usize = 64;
/// How many items ahead [`pair`] looks.
const MAX_LOOKAHEAD: usize = 16;

/// A position in the old sequence, and one in the new.
pub(super) type Pair = (usize, usize);

/// A run of old items, and the new items that stand in its place. One of them can be empty.
#[derive(Debug, PartialEq)]
pub(super) struct Gap {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Both sequences, with one number for all the items that are equal. The numbers count up from 0.
pub(super) fn numbered<T: Hash + Eq>(old: &[T], new: &[T]) -> [Vec<usize>; 2] {
    let mut numbers = HashMap::new();
    let mut all = Vec::with_capacity(old.len() + new.len());
    for item in old.iter().chain(new) {
        let next = numbers.len();
        all.push(*numbers.entry(item).or_insert(next));
    }
    let new = all.split_off(old.len());
    [all, new]
}

/// One more than the highest number.
pub(super) fn bound(old: &[usize], new: &[usize]) -> usize {
    old.iter().chain(new).max().map_or(0, |highest| highest + 1)
}

/// Where two [`numbered`] sequences differ, in order. All that lies between the gaps is equal.
pub(super) fn gaps(old: &[usize], new: &[usize]) -> Vec<Gap> {
    let end = (old.len(), new.len());
    let mut common = Vec::new();
    if search(old, new, (0, 0), &mut common) != end {
        common.clear();
        let mut at = (0, 0);
        for anchor in anchors(old, new).into_iter().chain([end]) {
            let (old, new) = (&old[..anchor.0], &new[..anchor.1]);
            let backwards = old[at.0..].iter().rev().zip(new[at.1..].iter().rev());
            let tail = backwards.take_while(|(old, new)| old == new).count();
            let (old, new) = (&old[..anchor.0 - tail], &new[..anchor.1 - tail]);
            while at.0 < old.len() && at.1 < new.len() {
                at = search(old, new, at, &mut common);
            }
            common.extend((old.len()..anchor.0).zip(new.len()..));
            common.extend((anchor != end).then_some(anchor));
            at = (anchor.0 + 1, anchor.1 + 1);
        }
    }
    let mut gaps = Vec::new();
    let mut at = (0, 0);
    for next in common.into_iter().chain([end]) {
        if next != at {
            gaps.push(Gap {
                old: at.0..next.0,
                new: at.1..next.1,
            });
        }
        at = (next.0 + 1, next.1 + 1);
    }
    gaps
}

/// The equal items that follow an edit.
#[derive(Clone, Copy)]
struct Run {
    start: Pair,
    length: usize,
    /// The index of the run before it, among those with one edit less.
    previous: usize,
}

impl Run {
    fn end(self) -> Pair {
        (self.start.0 + self.length, self.start.1 + self.length)
    }
}

/// Adds the equal items on the path that gets furthest from `start`, and returns where that ends.
fn search(old: &[usize], new: &[usize], start: Pair, common: &mut Vec<Pair>) -> Pair {
    let run = |start: Pair, previous| {
        let rest = old[start.0..].iter().zip(&new[start.1..]);
        Run {
            start,
            length: rest.take_while(|(old, new)| old == new).count(),
            previous,
        }
    };
    // A row for each number of edits, and in it a run for each number of removals among those.
    let mut rows = vec![vec![Some(run(start, 0))]];
    let mut best = (0, run(start, 0));
    while best.1.end() != (old.len(), new.len()) && rows.len() <= MAX_EDITS {
        let last = &rows[rows.len() - 1];
        let step = |previous: usize, (removed, added): Pair| {
            let (x, y) = (*last.get(previous)?)?.end();
            let next = (x + removed, y + added);
            (next.0 <= old.len() && next.1 <= new.len()).then_some((next, previous))
        };
        let row: Vec<_> = (0..=last.len())
            .map(|removals| {
                let by_removing = removals.checked_sub(1).and_then(|less| step(less, (1, 0)));
                let (start, previous) = by_removing.max(step(removals, (0, 1)))?;
                Some(run(start, previous))
            })
            .collect();
        // Where nothing is equal all get as far, and the middle one keeps both sides in step.
        let progress = |run: &Run| (run.end().0 + run.end().1, run.end().0.min(run.end().1));
        for run in row.iter().flatten() {
            if progress(run) > progress(&best.1) {
                best = (rows.len(), *run);
            }
        }
        rows.push(row);
    }
    let mut earlier = rows[..best.0].iter().rev();
    let path: Vec<_> =
        std::iter::successors(Some(best.1), |run| earlier.next()?[run.previous]).collect();
    for run in path.iter().rev() {
        common.extend((run.start.0..run.end().0).zip(run.start.1..));
    }
    best.1.end()
}

/// The longest chain, in the order of both sides, of items that each side has once.
fn anchors(old: &[usize], new: &[usize]) -> Vec<Pair> {
    let distinct = bound(old, new);
    let [in_old, in_new] = [old, new].map(|items| {
        let mut seen = vec![(0_usize, 0); distinct];
        for (position, &item) in items.iter().enumerate() {
            seen[item] = (seen[item].0 + 1, position);
        }
        seen
    });
    let unique = old
        .iter()
        .filter_map(|&item| match (in_old[item], in_new[item]) {
            ((1, old), (1, new)) => Some((old, new)),
            _ => None,
        });
    let mut links: Vec<(Pair, Option<usize>)> = Vec::new();
    // For each length, the link that ends a chain of that length earliest.
    let mut ends: Vec<usize> = Vec::new();
    for pair in unique {
        let length = ends.partition_point(|&end| links[end].0.1 < pair.1);
        let previous = length.checked_sub(1).map(|shorter| ends[shorter]);
        match ends.get_mut(length) {
            Some(end) => *end = links.len(),
            None => ends.push(links.len()),
        }
        links.push((pair, previous));
    }
    let chain = std::iter::successors(ends.last().copied(), |&link| links[link].1);
    let mut chain: Vec<_> = chain.map(|link| links[link].0).collect();
    chain.reverse();
    chain
}

/// Gives each position of the shorter side the most alike of the longer, in order. The rest stand alone.
pub(super) fn pair(
    old: &[usize],
    new: &[usize],
    likeness: &dyn Fn(usize, usize) -> usize,
) -> Vec<(Option<usize>, Option<usize>)> {
    if old.len() > new.len() {
        let swapped = pair(new, old, &|new, old| likeness(old, new));
        return swapped.into_iter().map(|(new, old)| (old, new)).collect();
    }
    let alone = |&new: &usize| (None, Some(new));
    let mut pairs = Vec::new();
    let mut rest = new;
    for (done, &item) in old.iter().enumerate() {
        let spare = rest.len() - (old.len() - done);
        let candidates = (0..=spare.min(MAX_LOOKAHEAD)).rev();
        let best = candidates.max_by_key(|&ahead| likeness(item, rest[ahead]));
        let best = best.unwrap_or_default();
        pairs.extend(rest[..best].iter().map(alone));
        pairs.push((Some(item), Some(rest[best])));
        rest = &rest[best + 1..];
    }
    pairs.extend(rest.iter().map(alone));
    pairs
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::proptest;

    use super::*;

    /// How many items the gaps hold, once they are shown to turn `old` into `new`.
    fn edits(old: &[usize], new: &[usize]) -> usize {
        let gaps = gaps(old, new);
        let mut patched = Vec::new();
        let mut at = 0;
        for gap in &gaps {
            patched.extend_from_slice(&old[at..gap.old.start]);
            assert_eq!(patched.len(), gap.new.start);
            patched.extend_from_slice(&new[gap.new.clone()]);
            at = gap.old.end;
        }
        patched.extend_from_slice(&old[at..]);
        assert!(patched == new);
        gaps.iter().map(|gap| gap.old.len() + gap.new.len()).sum()
    }

    proptest! {
        #[test]
        fn the_gaps_turn_the_old_into_the_new(old in vec(0..60_usize, 0..120), new in vec(0..60_usize, 0..120)) {
            assert!(edits(&old, &new) >= old.len().abs_diff(new.len()));
        }
    }

    #[test]
    fn long_sequences_give_few_edits() {
        const LENGTH: usize = 100_000;
        let distinct: Vec<_> = (0..LENGTH).collect();
        let repeating: Vec<_> = (0..LENGTH).map(|at| at % 3).collect();
        let every_hundredth = |items: &[usize]| {
            let mut items = items.to_vec();
            items
                .iter_mut()
                .step_by(100)
                .for_each(|item| *item = LENGTH);
            items
        };
        let mut rotated = distinct.clone();
        rotated.rotate_left(500);
        let [first, last] =
            [[&[7], &repeating[..]], [&repeating[..], &[7]]].map(|parts| parts.concat());
        for (old, new, expected) in [
            (&distinct, every_hundredth(&distinct), 2000),
            (&repeating, every_hundredth(&repeating), 2000),
            (&distinct, rotated, 1000),
            (&first, last, 2),
            (&distinct, (LENGTH..2 * LENGTH).collect(), 2 * LENGTH),
        ] {
            let found = edits(old, &new);
            assert!(found <= expected + expected / 10, "{found} for {expected}");
        }
    }
}
