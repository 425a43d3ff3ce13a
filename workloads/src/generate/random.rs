//! Random draws that never change from one release or platform to the next.
//!
//! They are those of Python's `random.Random(seed)`, so a script can write the same stream as we do.

use rand_mt::Mt;

pub(super) struct Random(Mt);

impl Random {
    pub(super) fn new(seed: u32) -> Self {
        Self(Mt::new_with_key([seed]))
    }

    pub(super) fn bits(&mut self) -> u32 {
        self.0.next_u32()
    }

    /// Uniform in `0..bound`, which is not empty.
    pub(super) fn below(&mut self, bound: u32) -> u32 {
        loop {
            let drawn = self.bits() >> bound.leading_zeros();
            if drawn < bound {
                return drawn;
            }
        }
    }

    /// Uniform in `low..=high`.
    pub(super) fn between(&mut self, low: u32, high: u32) -> u32 {
        low + self.below(high - low + 1)
    }

    /// Uniform from 0, included, to 1.
    pub(super) fn fraction(&mut self) -> f64 {
        let (high, low) = (u64::from(self.bits() >> 5), u64::from(self.bits() >> 6));
        (high << 26 | low) as f64 / (1_u64 << 53) as f64
    }

    /// True with this probability. A knob that is off draws nothing, and so leaves the stream as it was.
    pub(super) fn chance(&mut self, probability: f64) -> bool {
        probability > 0.0 && self.fraction() < probability
    }
}

/// Zipf's law: rank r, from 1, has the weight `r^-exponent`.
pub(super) struct Zipf {
    cumulative: Vec<f64>,
}

impl Zipf {
    pub(super) fn new(ranks: u32, exponent: f64) -> Self {
        let cumulative = (1..=ranks).scan(0.0, |total, rank| {
            *total += f64::from(rank).powf(-exponent);
            Some(*total)
        });
        Self { cumulative: cumulative.collect() }
    }

    /// A rank, from 0.
    pub(super) fn draw(&self, random: &mut Random) -> u32 {
        let target = random.fraction() * self.cumulative[self.cumulative.len() - 1];
        self.cumulative.partition_point(|&total| total < target) as u32
    }
}
