//! The arithmetic of one shape: making vectors, multiplying matrices, and reading off totals.

mod action;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;

use trendagg_core::Number;
use trendagg_windows::Monoid;

use super::block::{Extent, merge_lanes};
use super::grid::{Entry, Grid};
use super::product::Product;
use super::shape::Exits;
use super::step::Step;
use super::{Block, Pack, Shape, Signature, State};
pub(crate) use action::Action;

/// Compiled steps and spare blocks are kept up to this many, so that neither grows with the stream.
const MOST_KEPT: usize = 1024;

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
