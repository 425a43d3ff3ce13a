//! The aggregations of the Bulk FiBA experiments, from cheap to costly.

use std::cmp::Ordering;

use crate::{Aggregation, Monoid};

/// The sum of 32-bit integers, which wraps.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sum;

impl Monoid for Sum {
    type Partial = u32;

    #[inline]
    fn identity(&self) -> u32 {
        0
    }

    #[inline]
    fn combine(&self, older: &u32, younger: &u32) -> u32 {
        older.wrapping_add(*younger)
    }
}

impl Aggregation for Sum {
    type Input = u32;
    type Output = u32;

    #[inline]
    fn lift(&self, input: u32) -> u32 {
        input
    }

    #[inline]
    fn lower(&self, partial: &u32) -> u32 {
        *partial
    }
}

/// The greatest value; `None` for no items.
#[derive(Clone, Copy, Debug, Default)]
pub struct Max;

impl Monoid for Max {
    type Partial = Option<u32>;

    #[inline]
    fn identity(&self) -> Option<u32> {
        None
    }

    #[inline]
    fn combine(&self, older: &Option<u32>, younger: &Option<u32>) -> Option<u32> {
        *older.max(younger)
    }
}

impl Aggregation for Max {
    type Input = u32;
    type Output = Option<u32>;

    #[inline]
    fn lift(&self, input: u32) -> Option<u32> {
        Some(input)
    }

    #[inline]
    fn lower(&self, partial: &Option<u32>) -> Option<u32> {
        *partial
    }
}

/// How often the greatest value occurs. A partial is that value and its count.
#[derive(Clone, Copy, Debug, Default)]
pub struct MaxCount;

impl Monoid for MaxCount {
    type Partial = (u32, u64);

    #[inline]
    fn identity(&self) -> (u32, u64) {
        (u32::MIN, 0)
    }

    #[inline]
    fn combine(&self, older: &(u32, u64), younger: &(u32, u64)) -> (u32, u64) {
        match older.0.cmp(&younger.0) {
            Ordering::Less => *younger,
            Ordering::Equal => (older.0, older.1 + younger.1),
            Ordering::Greater => *older,
        }
    }
}

impl Aggregation for MaxCount {
    type Input = u32;
    type Output = u64;

    #[inline]
    fn lift(&self, input: u32) -> (u32, u64) {
        (input, 1)
    }

    #[inline]
    fn lower(&self, partial: &(u32, u64)) -> u64 {
        partial.1
    }
}

/// The geometric mean; `None` for no items. A partial is a sum of logarithms and their number,
/// both doubles, so that a combine is one vector addition.
#[derive(Clone, Copy, Debug, Default)]
pub struct GeometricMean;

impl Monoid for GeometricMean {
    type Partial = [f64; 2];

    #[inline]
    fn identity(&self) -> [f64; 2] {
        [0.0; 2]
    }

    #[inline]
    fn combine(&self, older: &[f64; 2], younger: &[f64; 2]) -> [f64; 2] {
        [older[0] + younger[0], older[1] + younger[1]]
    }
}

impl Aggregation for GeometricMean {
    type Input = f64;
    type Output = Option<f64>;

    #[inline]
    fn lift(&self, input: f64) -> [f64; 2] {
        [input.ln(), 1.0]
    }

    #[inline]
    fn lower(&self, &[logarithms, count]: &[f64; 2]) -> Option<f64> {
        (count > 0.0).then(|| (logarithms / count).exp())
    }
}

/// A Bloom filter of the items: 4,096 bits, of which each item sets four.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bloom;

/// The partial and the answer of [`Bloom`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BloomFilter([u64; 64]);

impl BloomFilter {
    /// True for every item that went in, and for a few that did not.
    #[inline]
    pub fn may_contain(&self, item: u64) -> bool {
        Self::bits(item).all(|(word, mask)| self.0[word] & mask != 0)
    }

    /// Four 12-bit fields of the item's SplitMix64 hash, each as a word and a mask.
    #[inline]
    fn bits(item: u64) -> impl Iterator<Item = (usize, u64)> {
        let mut hash = item.wrapping_add(0x9e37_79b9_7f4a_7c15);
        hash = (hash ^ (hash >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        hash = (hash ^ (hash >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        hash ^= hash >> 31;
        (0..4).map(move |field| hash >> (12 * field)).map(|bit| (bit as usize / 64 % 64, 1 << (bit % 64)))
    }
}

impl Monoid for Bloom {
    type Partial = BloomFilter;

    #[inline]
    fn identity(&self) -> BloomFilter {
        BloomFilter([0; 64])
    }

    #[inline]
    fn combine(&self, older: &BloomFilter, younger: &BloomFilter) -> BloomFilter {
        BloomFilter(std::array::from_fn(|word| older.0[word] | younger.0[word]))
    }

    #[inline]
    fn append(&self, product: &mut BloomFilter, younger: &BloomFilter) {
        product.0.iter_mut().zip(&younger.0).for_each(|(word, other)| *word |= other);
    }

    #[inline]
    fn prepend(&self, older: &BloomFilter, product: &mut BloomFilter) {
        self.append(product, older);
    }
}

impl Aggregation for Bloom {
    type Input = u64;
    type Output = BloomFilter;

    #[inline]
    fn lift(&self, input: u64) -> BloomFilter {
        let mut filter = self.identity();
        BloomFilter::bits(input).for_each(|(word, mask)| filter.0[word] |= mask);
        filter
    }

    #[inline]
    fn lower(&self, partial: &BloomFilter) -> BloomFilter {
        partial.clone()
    }
}
