//! One tree for several Kubernetes releases: what differs between them is gated by `cfg`.

use std::ops::BitOrAssign;

use proc_macro2::TokenStream;
use quote::quote;

use crate::model::Struct;

/// A set of releases, by their index from the oldest.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Releases(u64);

impl Releases {
    pub fn only(index: usize) -> Self {
        Self(1 << index)
    }

    pub fn first(count: usize) -> Self {
        Self((1 << count) - 1)
    }

    /// The first of these releases, if that is later than the first of `parent`.
    pub fn since<'a>(self, parent: Self, names: &[&'a str]) -> Option<&'a str> {
        let first = self.0.trailing_zeros();
        let name = names.get(first as usize).copied();
        name.filter(|_| first > parent.0.trailing_zeros())
    }

    fn contains(self, index: usize) -> bool {
        self.0 & 1 << index != 0
    }

    /// The attribute for something in these releases, inside something that is in `parent`.
    pub fn gate(self, parent: Self, names: &[&str]) -> Option<TokenStream> {
        if self == parent {
            return None;
        }
        let starts = (0..names.len())
            .filter(|&index| self.contains(index) && (index == 0 || !self.contains(index - 1)));
        let ranges: Vec<_> = starts
            .map(|start| {
                let since = (start > 0).then(|| names[start]);
                match (
                    since,
                    (start..names.len())
                        .find(|&index| !self.contains(index))
                        .map(|index| names[index]),
                ) {
                    (Some(since), Some(until)) => {
                        quote!(all(k8s_since = #since, not(k8s_since = #until)))
                    }
                    (None, Some(until)) => quote!(not(k8s_since = #until)),
                    (since, None) => quote!(k8s_since = #since),
                }
            })
            .collect();
        Some(match ranges.as_slice() {
            [range] => quote!(#[cfg(#range)]),
            _ => quote!(#[cfg(any(#(#ranges),*))]),
        })
    }
}

impl BitOrAssign for Releases {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// One struct, as each release has it. Never empty once built.
#[derive(Default)]
pub(crate) struct Variants<'a>(Vec<(Releases, &'a Struct)>);

impl<'a> Variants<'a> {
    pub fn single(only: &'a Struct) -> Self {
        Self(vec![(Releases::only(0), only)])
    }

    pub fn push(&mut self, release: Releases, variant: &'a Struct) {
        self.0.push((release, variant));
    }

    pub fn newest(&self) -> &'a Struct {
        self.0[self.0.len() - 1].1
    }

    pub fn releases(&self) -> Releases {
        Releases(self.0.iter().fold(0, |all, (release, _)| all | release.0))
    }

    /// Each different part of the struct once, with the releases that have it.
    pub fn distinct<T: PartialEq, I: IntoIterator<Item = T>>(
        &self,
        parts: impl Fn(&'a Struct) -> I,
    ) -> Vec<(Releases, T)> {
        let mut distinct: Vec<(Releases, T)> = Vec::new();
        for &(release, variant) in &self.0 {
            // The parts of one release differ already, which keeps a CRD's single variant linear.
            let earlier = distinct.len();
            for part in parts(variant) {
                match distinct[..earlier]
                    .iter_mut()
                    .find(|(_, known)| *known == part)
                {
                    Some((releases, _)) => *releases |= release,
                    None => distinct.push((release, part)),
                }
            }
        }
        distinct
    }
}
