//! Evict and bulk evict.
//!
//! A bulk evict cuts along one downward path, whose nodes become the left spine. Everything to the left of the
//! path goes to the deferred free list unvisited. A node on the path that is left with no entry then takes them
//! from its neighbour.

use super::FibaTree;
use super::node::Node;
use super::pool::Pool;
use super::spine::{LEFT, Place, RIGHT};
use crate::Monoid;

impl<T: Ord + Copy, P: Clone> FibaTree<T, P> {
    /// Removes the oldest entry, if there is one, in O(1).
    #[inline]
    pub fn evict_oldest<M: Monoid<Partial = P>>(&mut self, monoid: &M) {
        if self.suffixes.len() > 1 {
            self.suffixes.pop();
            self.evicted += 1;
            self.len -= 1;
        } else if let Some(oldest) = self.oldest() {
            self.evict(monoid, oldest);
        }
    }

    /// Removes the entry at exactly `time`, in O(log d), and returns its value.
    pub fn evict<M: Monoid<Partial = P>>(&mut self, monoid: &M, time: T) -> Option<P> {
        self.get(time)?;
        let place = self.locate(time);
        // The root's neighbours in time, and its children's siblings, may be on either spine.
        let sides = if place.height == self.height() { LEFT..=RIGHT } else { place.side..=place.side };
        for side in sides.clone() {
            for height in 0..place.height {
                self.attach(Place { side, height });
            }
        }
        let (node, pool) = self.edit(place);
        let value = remove(monoid, pool, node, time);
        self.len -= 1;

        if self.root.is_bare() && !self.root.is_leaf() {
            self.shrink_root();
        }
        for side in sides {
            for height in (0..place.height.min(self.height())).rev() {
                self.detach(monoid, Place { side, height });
            }
        }
        self.refill_upwards(monoid, place);
        self.repair(monoid);
        Some(value)
    }

    /// Removes every entry up to and including `time`, in O(log m).
    #[inline]
    pub fn bulk_evict<M: Monoid<Partial = P>>(&mut self, monoid: &M, time: T) {
        if let Some(finger) = self.spines[LEFT].first() {
            let live = &finger.node.times[self.evicted..];
            if live.last().is_some_and(|&last| time < last) {
                let count = live.iter().take_while(|&&key| key <= time).count();
                self.suffixes.truncate(live.len() - count);
                self.evicted += count;
                self.len -= count;
                return;
            }
        }
        if self.oldest().is_some_and(|oldest| oldest <= time) {
            self.cut(monoid, time);
        }
    }

    fn cut<M: Monoid<Partial = P>>(&mut self, monoid: &M, time: T) {
        let mut top = self.locate(time);
        if top.side == RIGHT && top.height > 0 && self.node(top).times.last() == Some(&time) {
            top.height -= 1;
        }
        #[cfg(test)]
        let old_height = self.height();
        self.discard_stretches_before(top);

        self.trim(top, time);
        for height in (0..top.height).rev() {
            let place = Place { side: LEFT, height };
            self.detach(monoid, place);
            self.trim(place, time);
        }
        for height in (0..=top.height).rev() {
            #[cfg(test)]
            self.record_cut_case(top, height, old_height);
            self.refill_upwards(monoid, Place { side: LEFT, height });
        }
        self.repair(monoid);
    }

    /// Discards all that is older than the stretch of `top`, which becomes the root if it was on the right spine.
    fn discard_stretches_before(&mut self, top: Place) {
        let new_root = top.side == RIGHT && top.height < self.height();
        for height in 0..if new_root { self.height() } else { top.height } {
            self.discard_place(Place { side: LEFT, height });
        }
        if new_root {
            for height in top.height + 1..=self.height() {
                self.discard_place(Place { side: RIGHT, height });
            }
            let node = std::mem::take(self.edit(top).0);
            self.crown(node, top.height);
        }
    }

    fn discard_place(&mut self, place: Place) {
        let node = std::mem::take(self.edit(place).0);
        self.len -= node.count();
        self.pool.discard(node);
    }

    /// Drops a node's entries up to `time`, each with the child before it.
    fn trim(&mut self, place: Place, time: T) {
        let (node, pool) = self.edit(place);
        let entries = node.times.iter().take_while(|&&key| key <= time).count();
        if let Some(next_on_path) = node.children.get(entries) {
            next_on_path.prefetch();
        }
        let mut dropped = entries;
        node.times.drain(..entries);
        if node.is_leaf() {
            node.partials.drain(..entries);
        } else {
            node.partials.drain(..2 * entries);
            for child in node.children.drain(..entries) {
                dropped += child.len;
                pool.discard(child);
            }
        }
        self.len -= dropped;
    }
}

/// Removes an entry that the subtree holds. Mends what is below `node`, but may leave that node itself underfull.
fn remove<T: Ord + Copy, M: Monoid>(
    monoid: &M,
    pool: &mut Pool<T, M::Partial>,
    node: &mut Node<T, M::Partial>,
    time: T,
) -> M::Partial {
    let (index, value) = match node.search(time) {
        Ok(entry) if node.is_leaf() => {
            node.times.remove(entry);
            return node.partials.remove(entry);
        }
        Ok(entry) => {
            let child = &mut node.children[entry];
            let predecessor = youngest_below(child);
            let moved_up = remove(monoid, pool, child, predecessor);
            node.times[entry] = predecessor;
            (entry, std::mem::replace(&mut node.partials[2 * entry + 1], moved_up))
        }
        Err(index) => (index, remove(monoid, pool, &mut node.children[index], time)),
    };
    if node.children[index].arity() < pool.min_arity.of(&node.children[index]) {
        node.rebalance_child(monoid, pool, index);
    } else {
        node.refresh_child(monoid, index);
    }
    value
}

fn youngest_below<T: Copy, P>(mut node: &Node<T, P>) -> T {
    while let Some(last) = node.children.last() {
        node = last;
    }
    node.times[node.times.len() - 1]
}
