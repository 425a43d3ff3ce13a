//! An instant's linear map, compiled for one set of variables.
//!
//! The events *read* the slots as they were, then ways *close*, and then what was read is *added*. Most reads can
//! be added at once, if they are done in the right order; only the others have their source saved first.
//!
//! An instant's weights are a block: one count for each variable, the sums, and each count plus one; and the extremes.

use std::ops::Range;

use super::grid::{Entry, Grid};
use super::pack::{Op, interleave};
use super::{Shape, Signature, State};

/// Merges the extremes of one entry, and those of one variable's weights, into another entry's.
#[derive(Clone, Copy, Debug)]
pub(super) struct ExtremeRead {
    pub(super) to: u32,
    pub(super) from: u32,
    pub(super) count: u32,
    pub(super) variable: u32,
}

/// A step's work on a vector, or on a matrix.
#[derive(Debug, Default)]
pub(super) struct Plan {
    /// The slots to copy before anything changes.
    pub(super) saved: Vec<u32>,
    /// Done in place, before ways close.
    pub(super) direct: Vec<Op>,
    /// Done after ways close; `left` is a place among the saved.
    pub(super) staged: Vec<Op>,
    /// The numbers whose ways close, and where they go, if anywhere.
    pub(super) moves: Vec<(u32, Option<u32>)>,
    pub(super) extreme_reads: Vec<ExtremeRead>,
    pub(super) extreme_moves: Vec<(u32, Option<u32>)>,
}

#[derive(Debug)]
pub(crate) struct Step {
    pub(super) vector: Plan,
    pub(super) matrix: Plan,
    /// Whether it can begin a trend.
    pub(crate) starts: bool,
    /// Whether it closes a way of the empty trend.
    pub(crate) bars: bool,
    /// Whether it can complete a trend.
    pub(crate) completes: bool,
    pub(super) signature: Signature,
}

impl Step {
    pub(super) fn new(shape: &Shape, grid: &Grid, signature: Signature) -> Self {
        let start_states = || (0..shape.states.len()).filter(|&state| shape.states[state].is_start);
        Self {
            vector: Plan::new(shape, grid, 0..1, signature),
            matrix: Plan::new(shape, grid, 0..grid.rows.len(), signature),
            starts: shape.steps(0).any(|(variable, _)| signature >> variable & 1 == 1),
            completes: (0..shape.states.len())
                .flat_map(|state| shape.steps(state))
                .any(|(variable, to)| signature >> variable & 1 == 1 && shape.states[to].can_stop),
            bars: start_states().any(|state| shape.after_skipping(state, signature) != Some(state)),
            signature,
        }
    }
}

impl Plan {
    fn new(shape: &Shape, grid: &Grid, rows: Range<State>, signature: Signature) -> Self {
        let (mut plan, mut reads) = (Self::default(), Vec::new());
        for row in rows {
            for (from, source) in grid.row(row) {
                let bound = shape.steps(from).filter(|(variable, _)| signature >> variable & 1 == 1);
                for (variable, to) in bound {
                    let Some(target) = &grid.rows[row][to] else { continue };
                    // Later states first, and a state's loop before what feeds it: then little needs saving.
                    reads.push(((std::cmp::Reverse(to), from != to), source, variable, target));
                }
                match shape.after_skipping(from, signature) {
                    Some(to) if to == from => {}
                    to => plan.add_move(shape, source, to.and_then(|to| grid.rows[row][to].as_ref())),
                }
            }
        }
        reads.sort_by_key(|read| read.0);
        let mut ops = Vec::new();
        for (_, source, variable, target) in reads {
            let mut op = |to: u32, left: u32, right: usize| ops.push(Op { to, left, right: right as u32 });
            for (sum, &summed) in shape.sums.iter().enumerate() {
                if let (Some(to), Some(from)) = (target.sums[sum], source.sums[sum]) {
                    op(to, from, variable);
                }
                if let Some(to) = target.sums[sum].filter(|_| summed == variable) {
                    op(to, source.count, shape.variables + sum);
                }
            }
            op(target.count, source.count, variable);
            if !shape.extremes.is_empty() {
                let (to, from, count) = (target.extremes, source.extremes, source.count);
                plan.extreme_reads.push(ExtremeRead { to, from, count, variable: variable as u32 });
            }
        }
        plan.schedule(&ops, shape, grid.matrix.numbers);
        plan
    }

    fn add_move(&mut self, shape: &Shape, source: &Entry, target: Option<&Entry>) {
        self.moves.push((source.count, target.map(|target| target.count)));
        for (sum, from) in source.sums.iter().enumerate() {
            self.moves.extend(from.map(|from| (from, target.and_then(|target| target.sums[sum]))));
        }
        let extremes = 0..shape.extremes.len() as u32;
        self.extreme_moves
            .extend(extremes.map(|k| (source.extremes + k, target.map(|target| target.extremes + k))));
    }

    /// An op is direct unless its result would be moved, or read by a later op.
    fn schedule(&mut self, ops: &[Op], shape: &Shape, slots: usize) {
        let mut is_needed = vec![false; slots];
        self.moves.iter().for_each(|&(from, _)| is_needed[from as usize] = true);
        for &op in ops.iter().rev() {
            if is_needed[op.to as usize] {
                self.staged.push(Op { left: self.saved.len() as u32, ..op });
                self.saved.push(op.left);
            } else {
                // A loop is the first write to its slot, so one product does for a product and a sum.
                let right =
                    if op.to == op.left { shape.growth_weight(op.right as usize) as u32 } else { op.right };
                self.direct.push(Op { right, ..op });
                is_needed[op.left as usize] = true;
            }
        }
        self.direct.reverse();
        interleave(&mut self.direct, slots, true);
    }

    /// Roughly the multiply-adds that it takes.
    pub(super) fn cost(&self) -> usize {
        1 + self.direct.len() + self.staged.len() + self.moves.len() + self.extreme_reads.len()
    }
}
