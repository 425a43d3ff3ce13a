//! Insert and bulk insert: find the sites from a finger, split on the way up, and repair on the way down.

use std::vec::Drain;

use super::FibaTree;
use super::node::{Node, take_exactly};
use super::pool::Pool;
use super::spine::{LEFT, Place, RIGHT};
use crate::window::check_sorted;
use crate::{Monoid, OrderError};

impl<T: Ord + Copy, P: Clone> FibaTree<T, P> {
    /// Adds an entry, in O(log d). If `time` is present, its value becomes `old ⊗ partial`.
    #[inline]
    pub fn insert<M: Monoid<Partial = P>>(&mut self, monoid: &M, time: T, partial: P) {
        self.insert_with(monoid, time, partial, |old, new| monoid.append(old, &new));
    }

    /// Like [`insert`](Self::insert), but if `time` is present, `merge(old, partial)` updates its value.
    #[inline]
    pub fn insert_with<M: Monoid<Partial = P>>(
        &mut self,
        monoid: &M,
        time: T,
        partial: P,
        merge: impl FnMut(&mut P, P),
    ) {
        let max_arity = 2 * usize::from(self.pool.min_arity.leaf);
        let takes_append =
            |node: &Node<T, P>| node.arity() < max_arity && node.times.last().is_none_or(|&last| last < time);
        let (finger, product) = match self.spines[RIGHT].first_mut() {
            Some(finger) if takes_append(&finger.node) => {
                finger.share_is_stale = true;
                (&mut finger.node, &mut finger.product)
            }
            None if takes_append(&self.root) => (&mut self.root, &mut self.inner),
            _ => return self.insert_anywhere(monoid, time, partial, merge),
        };
        monoid.append(product, &partial);
        finger.times.push(time);
        finger.partials.push(partial);
        self.len += 1;
    }

    fn insert_anywhere<M: Monoid<Partial = P>>(
        &mut self,
        monoid: &M,
        time: T,
        partial: P,
        merge: impl FnMut(&mut P, P),
    ) {
        let place = self.locate(time);
        let (node, pool) = self.edit(place);
        let added = Insertion { monoid, pool, merge }.one(node, time, partial);
        if pool.min_arity.is_overfull(node) {
            self.split_upwards(monoid, place);
        }
        self.len += added;
        self.repair(monoid);
    }

    /// Moves in a batch that is sorted by time, in O(log d + m(1 + log(d/m))), as if item by item.
    ///
    /// # Errors
    /// If the batch is not sorted, in which case neither it nor the tree changes.
    pub fn bulk_insert<M: Monoid<Partial = P>>(
        &mut self,
        monoid: &M,
        batch: &mut Vec<(T, P)>,
    ) -> Result<(), OrderError> {
        self.bulk_insert_with(monoid, batch, |old, new| monoid.append(old, &new))
    }

    /// Like [`bulk_insert`](Self::bulk_insert), but `merge(old, new)` resolves equal times. The items of the
    /// batch that share a time may be merged with each other first.
    ///
    /// # Errors
    /// If the batch is not sorted, in which case neither it nor the tree changes.
    pub fn bulk_insert_with<M: Monoid<Partial = P>>(
        &mut self,
        monoid: &M,
        batch: &mut Vec<(T, P)>,
        mut merge: impl FnMut(&mut P, P),
    ) -> Result<(), OrderError> {
        if !batch.is_sorted_by(|older, younger| older.0 < younger.0) {
            check_sorted(batch)?;
            batch.dedup_by(|younger, older| {
                let same_time = younger.0 == older.0;
                if same_time {
                    merge(&mut older.1, std::mem::replace(&mut younger.1, monoid.identity()));
                }
                same_time
            });
        }
        if batch.len() == 1 {
            let (time, partial) = batch.remove(0);
            self.insert_with(monoid, time, partial, merge);
            return Ok(());
        }

        let mut items = batch.drain(..);
        let mut highest = 0;
        while let Some(time) = next_time(&items) {
            let place = self.locate(time);
            let end = self.start_of_next_stretch(place);
            let (node, pool) = self.edit(place);
            let added = Insertion { monoid, pool, merge: &mut merge }.run(node, &mut items, end);
            self.len += added;
            highest = highest.max(place.height);
        }
        self.split_spines(monoid, highest);
        self.repair(monoid);
        Ok(())
    }

    fn start_of_next_stretch(&self, place: Place) -> End<T> {
        if place.side == LEFT {
            End::Before(self.node(place.parent()).times[0])
        } else if place.height > 0 {
            let times = &self.node(place).times;
            End::Through(times[times.len() - 1])
        } else {
            End::Never
        }
    }

    /// The pass up the spines: splits overfull nodes, of which none is above `highest`, lowest first.
    fn split_spines<M: Monoid<Partial = P>>(&mut self, monoid: &M, highest: usize) {
        for height in 0..=highest {
            for side in [LEFT, RIGHT] {
                self.split_upwards(monoid, Place { side, height });
            }
        }
    }
}

/// Where the times that a subtree covers end.
#[derive(Clone, Copy)]
enum End<T> {
    Before(T),
    Through(T),
    Never,
}

impl<T: Ord + Copy> End<T> {
    #[inline]
    fn covers(self, time: T) -> bool {
        match self {
            End::Before(end) => time < end,
            End::Through(end) => time <= end,
            End::Never => true,
        }
    }

    /// The number of leading items covered, in time logarithmic in that number.
    fn covered<P>(self, items: &[(T, P)]) -> usize {
        let mut reach = 1;
        while reach < items.len() && self.covers(items[reach].0) {
            reach *= 4;
        }
        items[..reach.min(items.len())].partition_point(|item| self.covers(item.0))
    }
}

fn next_time<T: Copy, P>(items: &Drain<'_, (T, P)>) -> Option<T> {
    items.as_slice().first().map(|item| item.0)
}

/// Inserts into subtrees. Each method mends what is below its node, may leave that node itself overfull, and
/// returns the number of new entries.
struct Insertion<'a, M: Monoid, T, F> {
    monoid: &'a M,
    pool: &'a mut Pool<T, M::Partial>,
    merge: F,
}

impl<M, T, P, F> Insertion<'_, M, T, F>
where
    M: Monoid<Partial = P>,
    T: Ord + Copy,
    P: Clone,
    F: FnMut(&mut P, P),
{
    fn one(&mut self, node: &mut Node<T, P>, time: T, partial: P) -> usize {
        match node.search_for_insert(time) {
            Ok(entry) => {
                let slot = node.slot(entry);
                (self.merge)(&mut node.partials[slot], partial);
                0
            }
            Err(gap) if node.is_leaf() => {
                node.times.insert(gap, time);
                node.partials.insert(gap, partial);
                1
            }
            Err(index) => {
                let child = &mut node.children[index];
                let added = self.one(child, time, partial);
                child.len += added;
                if self.pool.min_arity.is_overfull(child) {
                    node.absorb_growth(self.monoid, self.pool, index);
                } else {
                    node.refold_child(self.monoid, index);
                }
                added
            }
        }
    }

    /// Inserts the leading items that come before `end`. No node is visited twice.
    fn run(&mut self, node: &mut Node<T, P>, items: &mut Drain<'_, (T, P)>, end: End<T>) -> usize {
        let (mut index, mut added) = (0, 0);
        while let Some(time) = next_time(items).filter(|&time| end.covers(time)) {
            index += node.times[index..].iter().take_while(|&&key| key < time).count();
            let next_key = node.times.get(index).copied();
            let gap_end = next_key.map_or(end, End::Before);
            if next_key == Some(time) {
                let slot = node.slot(index);
                take_exactly(items, 1).for_each(|item| (self.merge)(&mut node.partials[slot], item.1));
            } else if node.is_leaf() {
                let count = gap_end.covered(items.as_slice());
                node.times.splice(index..index, items.as_slice()[..count].iter().map(|item| item.0));
                node.partials.splice(index..index, take_exactly(items, count).map(|item| item.1));
                index += count;
                added += count;
            } else {
                added += self.run(&mut node.children[index], items, gap_end);
                node.absorb_growth(self.monoid, self.pool, index);
            }
        }
        added
    }
}
