//! Which fields of a struct may be set, in one word.

use std::collections::BTreeMap;

const BITS: usize = u64::BITS as usize;

/// The bits of a struct that cannot tell which of its entries are set.
pub(super) const ANY_FIELDS: u64 = u64::MAX;

/// The bit of one field. Past the 64th, fields share bits, which only costs a needless visit.
#[inline]
pub fn field_bit(index: usize, is_set: bool) -> u64 {
    u64::from(is_set) << (index % BITS)
}

/// The bits of the field that holds a struct's undeclared entries.
pub fn rest_bits<V>(rest: &BTreeMap<String, V>) -> u64 {
    if rest.is_empty() { 0 } else { ANY_FIELDS }
}

/// How many of `count` fields are set, if the bits show it.
#[inline]
pub(super) fn exact_count(bits: u64, count: usize) -> Option<usize> {
    (bits != ANY_FIELDS && count <= BITS).then(|| bits.count_ones() as usize)
}

/// The indexes below `count` whose bit is set.
#[inline]
pub(super) fn indexes_in(bits: u64, count: usize) -> impl Iterator<Item = usize> {
    let next_from = move |from: usize| {
        let index = from + bits.rotate_right((from % BITS) as u32).trailing_zeros() as usize;
        (bits != 0 && index < count).then_some(index)
    };
    std::iter::successors(next_from(0), move |index| next_from(index + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_set_field_is_missed_however_many_there_are() {
        let indexes = |bits, count| indexes_in(bits, count).collect::<Vec<_>>();
        assert_eq!(
            indexes(
                field_bit(63, true) | field_bit(130, true) | field_bit(5, false),
                131
            ),
            [2, 63, 66, 127, 130]
        );
        assert_eq!(indexes(u64::MAX, 70), Vec::from_iter(0..70));
        assert!(indexes(0, 200).is_empty());
    }

    #[test]
    fn shared_or_unknown_bits_give_no_count() {
        assert_eq!(exact_count(0b101, 64), Some(2));
        assert_eq!(exact_count(0b101, 65), None);
        assert_eq!(exact_count(ANY_FIELDS, 3), None);
    }
}
