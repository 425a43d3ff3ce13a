//! The two inner loops: adding many rows of numbers into one, and one into many.

use trendagg_core::{Exact, Number, Wide};

use crate::widest::widest;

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
    widest!(gather(sum: &mut [Wide], table: &[Wide], starts: impl Iterator<Item = usize> + Clone));
    widest!(spread(terms: &[Wide], table: &mut [Wide], starts: impl Iterator<Item = usize> + Clone));
}

#[inline(always)]
fn gather(sum: &mut [Wide], table: &[Wide], starts: impl Iterator<Item = usize> + Clone) {
    let (fours, rest) = sum.as_chunks_mut::<4>();
    for (k, sum) in fours.iter_mut().enumerate() {
        gather_columns(sum, table.get(4 * k..).unwrap_or_default(), starts.clone());
    }
    for (k, sum) in rest.iter_mut().enumerate() {
        let columns = table.get(4 * fours.len() + k..).unwrap_or_default();
        gather_columns(std::array::from_mut(sum), columns, starts.clone());
    }
}

/// Finds the greatest exponents first, so that each term is scaled once, and the sums stay in registers.
#[inline(always)]
fn gather_columns<const N: usize>(
    sum: &mut [Wide; N],
    table: &[Wide],
    starts: impl Iterator<Item = usize> + Clone,
) {
    let mut exponents = sum.map(|sum| sum.parts().1);
    for start in starts.clone() {
        let row = &table[start..start + N];
        for k in 0..N {
            exponents[k] = if row[k].parts().1 > exponents[k] { row[k].parts().1 } else { exponents[k] };
        }
    }
    let mut mantissas: [f64; N] = std::array::from_fn(|k| sum[k].mantissa_at(exponents[k]));
    for start in starts {
        let row = &table[start..start + N];
        for k in 0..N {
            mantissas[k] += row[k].mantissa_at(exponents[k]);
        }
    }
    for k in 0..N {
        sum[k] = Wide::from_parts(mantissas[k], exponents[k]).settled();
    }
}

#[inline(always)]
fn spread(terms: &[Wide], table: &mut [Wide], starts: impl Iterator<Item = usize> + Clone) {
    let (fours, rest) = terms.as_chunks::<4>();
    for start in starts {
        let (sums, last_sums) = table[start..][..terms.len()].as_chunks_mut::<4>();
        for (sums, terms) in sums.iter_mut().zip(fours) {
            *sums = [0, 1, 2, 3].map(|k| sums[k].loose_sum(terms[k]));
        }
        last_sums.iter_mut().zip(rest).for_each(|(sum, term)| *sum = sum.loose_sum(*term));
    }
}
