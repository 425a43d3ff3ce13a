//! Joins the weights of two runs of a Kleene type into those of one.

use trendagg_query::VarId;

use super::block::merge_lanes;
use super::pack::Op;
use super::{Block, Pack, Shape};

/// A subset of the joined run takes from the first, from the second, or from both.
pub(crate) struct RunJoiner(Vec<Op>);

impl RunJoiner {
    /// For runs that bind these variables, at most one in each lane.
    pub(crate) fn new(shape: &Shape, variables: &[VarId]) -> Self {
        let mut ops = Vec::new();
        let mut op = |places: [usize; 3]| {
            let [to, left, right] = places.map(|place| place as u32);
            ops.push(Op { to, left, right });
        };
        for &variable in variables {
            let growth = shape.growth_weight(variable);
            for sum in (0..shape.sums.len()).filter(|&sum| shape.sums[sum] == variable) {
                op([shape.variables + sum, shape.variables + sum, growth]);
                op([shape.variables + sum, growth, shape.variables + sum]);
            }
            op([variable, growth, variable]);
            op([growth; 3]);
        }
        Self(ops)
    }

    #[inline]
    pub(crate) fn join<P: Pack>(&self, numbers: &mut [P], extremes: &mut [P::Extremes], later: &Block<P>) {
        P::update(&self.0, numbers, &later.numbers);
        extremes.iter_mut().zip(&later.extremes).for_each(|(merged, later)| merge_lanes::<P>(merged, later));
    }
}
