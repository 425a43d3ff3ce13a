//! Queries of one shape and window, as the lanes of one pack.

use std::cell::Cell;
use std::rc::Rc;

use trendagg_core::{Duration, Limits};

use super::tracks::TrackId;
use crate::algebra::{Kernel, Pack};

pub(super) struct Bundle<P: Pack> {
    pub(super) kernel: Rc<Kernel<P>>,
    /// For each lane in use, its query's place in the stage.
    pub(super) queries: Vec<usize>,
    pub(super) span: Duration,
    pub(super) limits: Limits,
    /// The first window that has not ended, and the last that has started.
    pub(super) first_window: i64,
    pub(super) last_window: i64,
    /// The tracks that have a cell of this bundle.
    pub(super) live: Vec<TrackId>,
    /// The instants and runs that cells have taken.
    pub(super) updates: u64,
    /// The cells that went over from vectors to a queue of matrices.
    pub(super) queues: Cell<u64>,
}

impl<P: Pack> Bundle<P> {
    /// Counts a new queue.
    pub(super) fn new_queue<T>(&self, queue: T) -> Option<Box<T>> {
        self.queues.update(|queues| queues + 1);
        Some(queue.into())
    }

    /// Whether the current pane lies between two windows.
    #[inline]
    pub(super) fn is_in_gap(&self) -> bool {
        self.first_window > self.last_window
    }
}
