//! A partition's trends in overlapping windows, without a deadline.
//!
//! Windows whose starts have no waking event between them hold the same trends, so one vector serves them all, and a
//! quiet partition has few. Each vector takes every instant. Once that costs more than matrices would, the cell goes
//! over to [`Panes`] for good, and the vectors that it has take whole panes until their windows close.

use smallvec::SmallVec;
use trendagg_core::{Result, Time};
use trendagg_windows::Monoid;

use super::bundle::Bundle;
use super::cell::Cell;
use super::panes::{LONG_BITS, Panes};
use crate::algebra::{Action, Block, Pack};

#[derive(Clone)]
pub(super) struct Windowed<P: Pack> {
    /// Oldest first, each with the last window that it serves.
    vectors: SmallVec<[(i64, Block<P>); 1]>,
    /// The multiply-adds that the newest vector has taken.
    work: usize,
    panes: Option<Box<Panes<P>>>,
}

impl<P: Pack> Default for Windowed<P> {
    fn default() -> Self {
        Self { vectors: SmallVec::new(), work: 0, panes: None }
    }
}

impl<P: Pack> Windowed<P> {
    /// Takes some instants of the current pane as their product.
    pub(super) fn multiply(&mut self, bundle: &Bundle<P>, matrix: &Block<P>) -> Result<()> {
        self.panes
            .get_or_insert_default()
            .update(bundle, &mut self.vectors, |pane| bundle.kernel.append(pane, matrix))
    }

    /// The bits of the longest exact number in a vector.
    #[inline]
    fn size(&self) -> u64 {
        self.vectors.first().map_or(0, |oldest| oldest.1.size())
    }

    /// Makes room for the windows that have started since the last waking event.
    fn wake(&mut self, bundle: &Bundle<P>) {
        // A pane takes one product to enter the queue, one to be flipped, and less than one to be asked.
        let (wider, product) = bundle.kernel.matrix_costs();
        if bundle.kernel.has_matrices() && self.vectors.len() * self.work > wider * self.work + 3 * product {
            self.panes = bundle.new_queue(Panes::default());
        } else {
            self.vectors.push((bundle.last_window, bundle.kernel.start_vector()));
            self.work = 0;
        }
    }
}

impl<P: Pack> Cell<P> for Windowed<P> {
    const TAKES_RUNS: bool = true;

    #[inline]
    fn apply(&mut self, bundle: &Bundle<P>, action: &Action<P>, _: Time) -> Result<()> {
        if self.panes.is_none()
            && action.wakes()
            && self.vectors.last().is_none_or(|newest| newest.0 < bundle.last_window)
        {
            self.wake(bundle);
        }
        if let Some(panes) = &mut self.panes {
            return panes
                .update(bundle, &mut self.vectors, |pane| bundle.kernel.apply_to_matrix(action, pane));
        }
        self.apply_late(bundle, action)?;
        if bundle.kernel.has_matrices() && self.size() >= LONG_BITS {
            self.panes = bundle.new_queue(Panes::default());
        }
        Ok(())
    }

    #[inline]
    fn apply_late(&mut self, bundle: &Bundle<P>, action: &Action<P>) -> Result<()> {
        self.vectors.iter_mut().for_each(|(_, vector)| bundle.kernel.apply_to_vector(action, vector));
        self.work += action.cost();
        match self.size() {
            size @ LONG_BITS.. => bundle.limits.check_bits(size),
            _ => Ok(()),
        }
    }

    #[inline]
    fn may_rest(&self) -> bool {
        self.panes.is_none()
    }

    fn outlasts(&self, window: i64) -> bool {
        self.vectors.last().is_none_or(|newest| newest.0 > window)
    }

    fn close(&mut self, bundle: &Bundle<P>, window: i64, _: i128, total: &mut Block<P>) -> bool {
        let kernel = &*bundle.kernel;
        if let Some(panes) = &mut self.panes {
            panes.seal(kernel, &mut self.vectors);
            if self.vectors.is_empty() {
                panes.add_complete(kernel, total);
            }
            panes.evict(kernel, window);
        }
        if let Some((last_window, oldest)) = self.vectors.first() {
            kernel.add_complete(oldest, total);
            if *last_window <= window {
                kernel.recycle(self.vectors.remove(0).1);
            }
        }
        !self.vectors.is_empty() || self.panes.as_ref().is_some_and(|panes| !panes.is_empty())
    }
}
