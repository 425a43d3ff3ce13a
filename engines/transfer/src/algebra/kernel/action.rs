//! Applying an instant, or a run, to a vector or a matrix.

use std::rc::Rc;

use smallvec::SmallVec;

use super::{Kernel, MOST_KEPT};
use crate::algebra::block::{Extent, merge_lanes};
use crate::algebra::step::{Plan, Step};
use crate::algebra::{Block, Lanes, MOST_LANES, Pack, Shape, Signature, State, lanes_in};

/// What one instant, or one run of a Kleene type, does in every lane.
#[derive(Clone)]
pub(crate) struct Action<P: Pack> {
    /// One count for each variable, then the sums; and the extremes. [`Kernel::prepare`] fills in the rest, and must
    /// follow any change.
    pub(crate) weights: Block<P>,
    /// The step for the variables that any lane binds. A lane without one has a zero weight, and adds nothing.
    pub(crate) step: Rc<Step>,
    /// Which ways close does differ from lane to lane.
    closing: SmallVec<[(Rc<Step>, Lanes); 1]>,
}

impl<P: Pack> Action<P> {
    /// Whether it changes a vector that holds only the empty trend.
    #[inline]
    pub(crate) fn wakes(&self) -> bool {
        self.step.starts || self.step.bars
    }

    /// Roughly the multiply-adds that it takes on a vector.
    #[inline]
    pub(crate) fn cost(&self) -> usize {
        self.step.vector.cost()
    }
}

impl<P: Pack> Kernel<P> {
    /// The variables, with those first whose events cost the most.
    pub(crate) fn variables_by_cost(&self) -> Vec<usize> {
        let mut variables: Vec<_> = (0..self.shape.variables).collect();
        variables.sort_by_cached_key(|variable| std::cmp::Reverse(self.step(1 << variable).matrix.cost()));
        variables
    }

    /// An action without events.
    pub(crate) fn action(&self) -> Action<P> {
        let Shape { variables, sums, extremes, .. } = &self.shape;
        let weights = Block::zero(Extent { numbers: 2 * variables + sums.len(), extremes: extremes.len() });
        Action { weights, step: self.step(0), closing: SmallVec::new() }
    }

    /// Picks the steps for an action's weights, of which only those of `variables` can be other than zero.
    #[inline]
    pub(crate) fn prepare(&self, action: &mut Action<P>, variables: impl Iterator<Item = usize> + Clone) {
        for variable in variables.clone().filter(|&variable| self.loops >> variable & 1 == 1) {
            let mut growth = self.unit.numbers[0].clone();
            growth.absorb(&action.weights.numbers[variable]);
            action.weights.numbers[self.shape.growth_weight(variable)] = growth;
        }
        let occupied = variables.map(|variable| (variable, action.weights.numbers[variable].occupied()));
        let all =
            occupied.clone().fold(0, |all, (variable, lanes)| all | Signature::from(lanes != 0) << variable);
        if all != action.step.signature {
            action.step = self.step(all);
        }
        if action.step.vector.moves.is_empty() && action.closing.is_empty() {
            return;
        }
        let mut signatures: [Signature; MOST_LANES] = [0; _];
        for (variable, lanes) in occupied {
            lanes_in(lanes).for_each(|lane| signatures[lane] |= 1 << variable);
        }
        action.closing.clear();
        for (lane, &signature) in signatures[..P::WIDTH].iter().enumerate() {
            match action.closing.iter_mut().find(|known| known.0.signature == signature) {
                Some(known) => known.1 |= 1 << lane,
                None if signature == all => action.closing.push((action.step.clone(), 1 << lane)),
                None => action.closing.push((self.step(signature), 1 << lane)),
            }
        }
    }

    fn step(&self, signature: Signature) -> Rc<Step> {
        let mut steps = self.steps.borrow_mut();
        if steps.len() > MOST_KEPT {
            steps.clear();
        }
        steps.entry(signature).or_insert_with(|| Step::new(&self.shape, &self.grid, signature).into()).clone()
    }

    #[inline]
    pub(crate) fn apply_to_vector(&self, action: &Action<P>, vector: &mut Block<P>) {
        self.apply(action, vector, |step| &step.vector);
    }

    #[inline]
    pub(crate) fn apply_to_matrix(&self, action: &Action<P>, matrix: &mut Block<P>) {
        self.apply(action, matrix, |step| &step.matrix);
    }

    #[inline(always)]
    fn apply(&self, action: &Action<P>, block: &mut Block<P>, plan: fn(&Step) -> &Plan) {
        let reads = plan(&action.step);
        if reads.staged.is_empty() && reads.moves.is_empty() && reads.extreme_reads.is_empty() {
            P::update(&reads.direct, &mut block.numbers, &action.weights.numbers);
        } else {
            self.apply_in_stages(action, block, plan);
        }
    }

    fn apply_in_stages(&self, action: &Action<P>, block: &mut Block<P>, plan: fn(&Step) -> &Plan) {
        let (reads, weights, kinds) = (plan(&action.step), &action.weights, &self.shape.extremes);
        let (saved, extremes) = &mut *self.saved.borrow_mut();
        saved.clear();
        saved.extend(reads.saved.iter().map(|&slot| block.numbers[slot as usize].clone()));
        extremes.clear();
        for read in &reads.extreme_reads {
            let lanes = block.numbers[read.count as usize].occupied()
                & weights.numbers[read.variable as usize].occupied();
            for (k, &variable) in kinds.iter().enumerate() {
                let mut passed = block.extremes[read.from as usize + k];
                if variable == read.variable as usize {
                    merge_lanes::<P>(&mut passed, &weights.extremes[k]);
                }
                extremes.push(take_extremes::<P>(&mut passed, lanes));
            }
        }
        P::update(&reads.direct, &mut block.numbers, &weights.numbers);
        for (step, lanes) in &action.closing {
            close_ways(plan(step), *lanes, block);
        }
        P::multiply(&[], &reads.staged, &mut block.numbers, saved, &weights.numbers);
        for (read, passed) in reads.extreme_reads.iter().zip(extremes.chunks(kinds.len().max(1))) {
            let targets = block.extremes[read.to as usize..].iter_mut();
            targets.zip(passed).for_each(|(merged, passed)| merge_lanes::<P>(merged, passed));
        }
    }

    /// Where the empty trend of one lane stands after an action.
    pub(crate) fn start_after(&self, action: &Action<P>, lane: usize, state: State) -> Option<State> {
        let closing = action.closing.iter().find(|closing| closing.1 >> lane & 1 == 1);
        closing.map_or(Some(state), |closing| self.shape.after_skipping(state, closing.0.signature))
    }
}

fn close_ways<P: Pack>(plan: &Plan, lanes: Lanes, block: &mut Block<P>) {
    for &(from, to) in &plan.moves {
        let moved = block.numbers[from as usize].take(lanes);
        to.inspect(|&to| block.numbers[to as usize].absorb(&moved));
    }
    for &(from, to) in &plan.extreme_moves {
        let moved = take_extremes::<P>(&mut block.extremes[from as usize], lanes);
        to.inspect(|&to| merge_lanes::<P>(&mut block.extremes[to as usize], &moved));
    }
}

#[inline]
fn take_extremes<P: Pack>(extremes: &mut P::Extremes, lanes: Lanes) -> P::Extremes {
    let mut taken = P::NO_EXTREMES;
    for lane in lanes_in(lanes).take_while(|&lane| lane < P::WIDTH) {
        std::mem::swap(&mut taken.as_mut()[lane], &mut extremes.as_mut()[lane]);
    }
    taken
}
