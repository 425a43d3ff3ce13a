//! The two inner loops: adding many rows of numbers into one, and one into many.

use trendagg_core::{Exact, Number, Wide};

/// A number that rows are made of. A row is the part of `table` from one of `starts` on, as long as the other operand.
pub(super) trait Summand: Number {
    /// Adds each row to `sum`.
    fn gather(sum: &mut [Self], table: &[Self], starts: impl Iterator<Item = usize> + Clone);

    /// Adds `terms` to each row.
    fn spread(terms: &[Self], table: &mut [Self], starts: impl Iterator<Item = usize> + Clone);
}

impl Summand for Exact {
    fn gather(sum: &mut [Self], table: &[Self], starts: impl Iterator<Item = usize> + Clone) {
        starts.for_each(|start| sum.iter_mut().zip(&table[start..]).for_each(|(sum, term)| sum.add(term)));
    }

    fn spread(terms: &[Self], table: &mut [Self], starts: impl Iterator<Item = usize> + Clone) {
        starts.for_each(|start| table[start..].iter_mut().zip(terms).for_each(|(sum, term)| sum.add(term)));
    }
}

/// A table's mantissas are left unsettled: each is a sum of settled terms, so it stays within 2^64 of the ceiling.
impl Summand for Wide {
    #[inline]
    fn gather(sum: &mut [Self], table: &[Self], starts: impl Iterator<Item = usize> + Clone) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has AVX2, which is all that the function asks.
            return unsafe { avx2::gather(sum, table, starts) };
        }
        gather(sum, table, starts);
    }

    #[inline]
    fn spread(terms: &[Self], table: &mut [Self], starts: impl Iterator<Item = usize> + Clone) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: as above.
            return unsafe { avx2::spread(terms, table, starts) };
        }
        spread(terms, table, starts);
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use super::Wide;

    #[target_feature(enable = "avx2")]
    pub(super) fn gather(sum: &mut [Wide], table: &[Wide], starts: impl Iterator<Item = usize> + Clone) {
        super::gather(sum, table, starts);
    }

    #[target_feature(enable = "avx2")]
    pub(super) fn spread(terms: &[Wide], table: &mut [Wide], starts: impl Iterator<Item = usize> + Clone) {
        super::spread(terms, table, starts);
    }
}

#[inline(always)]
fn gather(sum: &mut [Wide], table: &[Wide], starts: impl Iterator<Item = usize> + Clone) {
    for start in starts {
        add(sum, &table[start..][..sum.len()]);
    }
    sum.iter_mut().for_each(|sum| *sum = sum.settled());
}

#[inline(always)]
fn spread(terms: &[Wide], table: &mut [Wide], starts: impl Iterator<Item = usize> + Clone) {
    for start in starts {
        add(&mut table[start..][..terms.len()], terms);
    }
}

#[inline(always)]
fn add(sums: &mut [Wide], terms: &[Wide]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum = sum.loose_sum(*term));
}
