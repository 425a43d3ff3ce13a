//! Recalculation: keep the entries, and fold them at every query. It is the reference for all the others.

use std::collections::BTreeMap;
use std::ops::RangeBounds;

use crate::{Monoid, OrderError, OutOfOrderWindow, Window};

/// An ordered map that answers each query from scratch, in O(n).
#[derive(Clone)]
pub struct Recalculation<T, M: Monoid> {
    monoid: M,
    pub(crate) entries: BTreeMap<T, M::Partial>,
}

impl<T, M: Monoid> Recalculation<T, M> {
    /// An empty window.
    pub fn new(monoid: M) -> Self {
        Self { monoid, entries: BTreeMap::new() }
    }
}

impl<T: Ord + Copy, M: Monoid> Window for Recalculation<T, M> {
    type Time = T;
    type Monoid = M;

    fn monoid(&self) -> &M {
        &self.monoid
    }

    fn len(&self) -> usize {
        self.entries.len()
    }

    fn oldest(&self) -> Option<T> {
        self.entries.keys().next().copied()
    }

    fn youngest(&self) -> Option<T> {
        self.entries.keys().next_back().copied()
    }

    fn query(&self) -> M::Partial {
        self.range_query(..)
    }

    fn insert(&mut self, time: T, partial: M::Partial) -> Result<(), OrderError> {
        self.entries.entry(time).and_modify(|old| self.monoid.append(old, &partial)).or_insert(partial);
        Ok(())
    }

    fn evict_oldest(&mut self) {
        self.entries.pop_first();
    }
}

impl<T: Ord + Copy, M: Monoid> OutOfOrderWindow for Recalculation<T, M> {
    fn evict(&mut self, time: T) -> Option<M::Partial> {
        self.entries.remove(&time)
    }

    fn range_query(&self, range: impl RangeBounds<T>) -> M::Partial {
        let mut product = self.monoid.identity();
        for (_, partial) in self.entries.iter().filter(|(time, _)| range.contains(time)) {
            self.monoid.append(&mut product, partial);
        }
        product
    }
}
