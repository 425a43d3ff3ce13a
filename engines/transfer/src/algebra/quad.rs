//! Four wide floats in two SIMD registers.
//!
//! The arithmetic is plain loops without branches, which the compiler turns into vector instructions. The two inner
//! loops are compiled a second time for AVX2, and that copy is taken where the processor has it.

use std::array::from_fn;

use trendagg_core::{Number, Wide};
use trendagg_plumbing::Extreme;

use super::pack::{Lanes, Op, Pack};

#[derive(Clone, Copy, Debug)]
#[repr(align(32))]
pub(crate) struct Quad {
    mantissas: [f64; 4],
    exponents: [f64; 4],
}

impl Quad {
    #[inline(always)]
    fn loose_product(&self, other: &Self) -> Self {
        Self::gather(|lane| self.lane(lane).loose_product(other.lane(lane)))
    }

    #[inline(always)]
    fn loose_sum(&self, other: &Self) -> Self {
        Self::gather(|lane| self.lane(lane).loose_sum(other.lane(lane)))
    }

    #[inline(always)]
    fn settled(self) -> Self {
        if (0..4).fold(true, |all, lane| all & self.lane(lane).is_settled()) {
            return self;
        }
        std::hint::cold_path();
        Self::gather(|lane| self.lane(lane).settled())
    }
}

#[inline(always)]
fn multiply(assign: &[Op], add: &[Op], out: &mut [Quad], a: &[Quad], b: &[Quad]) {
    for op in assign {
        out[op.to as usize] = a[op.left as usize].loose_product(&b[op.right as usize]).settled();
    }
    for op in add {
        let sum = &mut out[op.to as usize];
        *sum = sum.loose_sum(&a[op.left as usize].loose_product(&b[op.right as usize])).settled();
    }
}

#[inline(always)]
fn update(ops: &[Op], slots: &mut [Quad], weights: &[Quad]) {
    for op in ops {
        let term = slots[op.left as usize].loose_product(&weights[op.right as usize]);
        let sum = &mut slots[op.to as usize];
        *sum = if op.to == op.left { term.settled() } else { sum.loose_sum(&term).settled() };
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use super::{Op, Quad};

    #[target_feature(enable = "avx2")]
    pub(super) fn multiply(assign: &[Op], add: &[Op], out: &mut [Quad], a: &[Quad], b: &[Quad]) {
        super::multiply(assign, add, out, a, b);
    }

    #[target_feature(enable = "avx2")]
    pub(super) fn update(ops: &[Op], slots: &mut [Quad], weights: &[Quad]) {
        super::update(ops, slots, weights);
    }
}

impl Pack for Quad {
    type Number = Wide;
    type Extremes = [Extreme; 4];

    const WIDTH: usize = 4;
    const EMPTY: Self = Self { mantissas: [Wide::ZERO.parts().0; 4], exponents: [Wide::ZERO.parts().1; 4] };
    const NO_EXTREMES: Self::Extremes = [Extreme::NONE; 4];

    #[inline(always)]
    fn gather(lane: impl Fn(usize) -> Wide) -> Self {
        let lanes = [lane(0), lane(1), lane(2), lane(3)];
        Self {
            mantissas: from_fn(|lane| lanes[lane].parts().0),
            exponents: from_fn(|lane| lanes[lane].parts().1),
        }
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> Wide {
        Wide::from_parts(self.mantissas[lane], self.exponents[lane])
    }

    #[inline]
    fn occupied(&self) -> Lanes {
        (0..4).fold(0, |lanes, lane| lanes | Lanes::from(!self.lane(lane).is_zero()) << lane)
    }

    #[inline]
    fn take(&mut self, lanes: Lanes) -> Self {
        let only = |lanes: Lanes| {
            Self::gather(|lane| if lanes >> lane & 1 == 1 { self.lane(lane) } else { Wide::ZERO })
        };
        let taken = only(lanes);
        *self = only(!lanes);
        taken
    }

    #[inline]
    fn absorb(&mut self, other: &Self) {
        *self = self.loose_sum(other).settled();
    }

    #[inline]
    fn size(&self) -> u64 {
        0
    }

    #[inline]
    fn multiply(assign: &[Op], add: &[Op], out: &mut [Self], a: &[Self], b: &[Self]) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has AVX2, which is all that the function asks.
            return unsafe { avx2::multiply(assign, add, out, a, b) };
        }
        multiply(assign, add, out, a, b);
    }

    #[inline]
    fn update(ops: &[Op], slots: &mut [Self], weights: &[Self]) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has AVX2, which is all that the function asks.
            return unsafe { avx2::update(ops, slots, weights) };
        }
        update(ops, slots, weights);
    }
}
