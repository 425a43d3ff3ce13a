//! The arithmetic of one shape: applying instants, multiplying matrices, and reading off totals.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;
use smallvec::SmallVec;
use trendagg_core::Number;
use trendagg_windows::Monoid;

use super::block::{Extent, merge_lanes};
use super::grid::{Entry, Grid};
use super::product::Product;
use super::shape::Exits;
use super::step::{Plan, Step};
use super::{Block, Lanes, MOST_LANES, Pack, Shape, Signature, State, lanes_in};

/// Compiled steps and spare blocks are kept up to this many, so that neither grows with the stream.
const MOST_KEPT: usize = 1024;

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

pub(crate) struct Kernel<P: Pack> {
    pub(crate) shape: Shape,
    grid: Grid,
    unit: Block<P>,
    /// A vector's entries in which a trend is complete, and the places of its empty trend.
    stops: Vec<Entry>,
    starts: Vec<usize>,
    /// The variables that lead from some state to itself.
    loops: Signature,
    steps: RefCell<HashMap<Signature, Rc<Step>>>,
    products: OnceCell<Products>,
    saved: RefCell<(Vec<P>, Vec<P::Extremes>)>,
    /// Vectors, then matrices.
    spare: RefCell<[Vec<Block<P>>; 2]>,
}

struct Products {
    matrix: Product,
    vector: Product,
    stopping: Product,
}

impl<P: Pack> Kernel<P> {
    pub(crate) fn new(shape: Shape) -> Self {
        let grid = Grid::new(&shape);
        let mut unit = Block::zero(grid.matrix);
        for entry in grid.rows.iter().enumerate().filter_map(|(state, row)| row[state].as_ref()) {
            unit.numbers[entry.count as usize] = P::gather(|_| Number::ONE);
        }
        let entries = |wanted: fn(&Exits) -> bool| {
            let states = &shape.states;
            grid.row(0).filter(move |(state, _)| wanted(&states[*state])).map(|(_, entry)| entry)
        };
        let stops = entries(|exits| exits.can_stop).cloned().collect();
        let starts = entries(|exits| exits.is_start).map(|entry| entry.count as usize).collect();
        let looping =
            (0..shape.states.len()).flat_map(|state| shape.steps(state).filter(move |step| step.1 == state));
        let loops = looping.fold(0, |loops, (variable, _)| loops | 1 << variable);
        let (steps, products, saved, spare) = Default::default();
        Self { shape, grid, unit, stops, starts, loops, steps, products, saved, spare }
    }

    /// Whether the shape is small enough for matrices. If not, only vectors may be used.
    pub(crate) fn has_matrices(&self) -> bool {
        self.grid.has_matrices()
    }

    /// How many times as much work an instant is on a matrix as on a vector, and the work of one product.
    pub(crate) fn matrix_costs(&self) -> (usize, usize) {
        let (vector, matrix) = (self.grid.vector.numbers, self.grid.matrix.numbers);
        (matrix.div_ceil(vector), matrix * (2 + self.shape.states.len() / 3))
    }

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

    /// A vector that holds only the empty trend.
    #[inline]
    pub(crate) fn start_vector(&self) -> Block<P> {
        let mut vector = self.spare_block(false);
        vector.clear();
        vector.numbers[0].clone_from(&self.unit.numbers[0]);
        vector
    }

    /// A vector that holds only the empty trend, in a start state for each lane, or nowhere.
    pub(crate) fn start_vector_at(&self, state_of: impl Fn(usize) -> Option<State>) -> Block<P> {
        let mut vector = self.start_vector();
        for lane in (0..P::WIDTH).filter(|&lane| state_of(lane) != Some(0)) {
            let empty_trend = vector.numbers[0].take(1 << lane);
            if let Some(entry) = state_of(lane).and_then(|state| self.grid.rows[0][state].as_ref()) {
                vector.numbers[entry.count as usize].absorb(&empty_trend);
            }
        }
        vector
    }

    /// Takes the empty trend out of a vector, so that it begins no more trends.
    pub(crate) fn remove_start(&self, vector: &mut Block<P>) {
        self.starts.iter().for_each(|&place| vector.numbers[place] = P::EMPTY);
    }

    /// `vector = vector * matrix`
    pub(crate) fn carry(&self, vector: &mut Block<P>, matrix: &Block<P>) {
        let mut out = self.spare_block(false);
        self.products().vector.run(vector, matrix, &mut out);
        self.recycle(std::mem::replace(vector, out));
    }

    /// An empty total: a count, then the sums; and the extremes.
    pub(crate) fn total(&self) -> Block<P> {
        Block::zero(Extent { numbers: 1 + self.shape.sums.len(), extremes: self.shape.extremes.len() })
    }

    /// Adds the complete trends of a vector, or of a matrix's start row, to a total.
    #[inline]
    pub(crate) fn add_complete(&self, vector: &Block<P>, total: &mut Block<P>) {
        for entry in &self.stops {
            total.numbers[0].absorb(&vector.numbers[entry.count as usize]);
            for (sum, place) in total.numbers[1..].iter_mut().zip(&entry.sums) {
                place.inspect(|&place| sum.absorb(&vector.numbers[place as usize]));
            }
            let extremes = &vector.extremes[entry.extremes as usize..];
            total
                .extremes
                .iter_mut()
                .zip(extremes)
                .for_each(|(merged, other)| merge_lanes::<P>(merged, other));
        }
    }

    /// Adds the complete trends of `vector * matrices[0] * matrices[1]` to a total.
    pub(crate) fn add_complete_after(
        &self,
        vector: &Block<P>,
        matrices: [Option<&Block<P>>; 2],
        total: &mut Block<P>,
    ) {
        let (product, matrix, later) = match matrices {
            [None, None] => return self.add_complete(vector, total),
            [Some(only), None] | [None, Some(only)] => (&self.products().stopping, only, None),
            [Some(first), later] => (&self.products().vector, first, later),
        };
        let mut out = self.spare_block(false);
        product.run(vector, matrix, &mut out);
        self.add_complete_after(&out, [later, None], total);
        self.recycle(out);
    }

    /// Keeps a vector's or a matrix's storage for the next one.
    #[inline]
    pub(crate) fn recycle(&self, block: Block<P>) {
        let spare =
            &mut self.spare.borrow_mut()[usize::from(block.numbers.len() != self.grid.vector.numbers)];
        if spare.len() < MOST_KEPT {
            spare.push(block);
        }
    }

    /// A block with anything in it.
    #[inline]
    fn spare_block(&self, is_matrix: bool) -> Block<P> {
        let extent = if is_matrix { self.grid.matrix } else { self.grid.vector };
        self.spare.borrow_mut()[usize::from(is_matrix)].pop().unwrap_or_else(|| Block::zero(extent))
    }

    fn products(&self) -> &Products {
        let (shape, grid) = (&self.shape, &self.grid);
        self.products.get_or_init(|| Products {
            matrix: Product::new(shape, grid, 0..shape.states.len(), |_| true),
            vector: Product::new(shape, grid, 0..1, |_| true),
            stopping: Product::new(shape, grid, 0..1, |state| shape.states[state].can_stop),
        })
    }
}

/// Matrices under multiplication.
impl<P: Pack> Monoid for Kernel<P> {
    type Partial = Block<P>;

    fn identity(&self) -> Block<P> {
        let mut matrix = self.spare_block(true);
        matrix.clone_from(&self.unit);
        matrix
    }

    fn combine(&self, older: &Block<P>, younger: &Block<P>) -> Block<P> {
        let mut out = self.spare_block(true);
        self.combine_into(older, younger, &mut out);
        out
    }

    fn combine_into(&self, older: &Block<P>, younger: &Block<P>, out: &mut Block<P>) {
        self.products().matrix.run(older, younger, out);
    }

    fn append(&self, product: &mut Block<P>, younger: &Block<P>) {
        let out = self.combine(product, younger);
        self.recycle(std::mem::replace(product, out));
    }

    fn prepend(&self, older: &Block<P>, product: &mut Block<P>) {
        let out = self.combine(older, product);
        self.recycle(std::mem::replace(product, out));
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
