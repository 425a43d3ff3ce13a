//! Reading: look-ups and range queries.

use std::ops::{Bound, RangeBounds};

use super::FibaTree;
use super::node::Node;
use super::spine::{LEFT, Place, RIGHT};
use crate::Monoid;

impl<T: Ord + Copy, P: Clone> FibaTree<T, P> {
    /// The value at exactly `time`, in O(log d).
    pub fn get(&self, time: T) -> Option<&P> {
        self.first_from(time).filter(|&(found, _)| found == time).map(|(_, value)| value)
    }

    /// The oldest entry at or after `time`, in O(log d).
    pub fn first_from(&self, time: T) -> Option<(T, &P)> {
        let time = time.max(self.oldest()?);
        let place = self.locate(time);
        let mut found = if place.side == LEFT { self.node(place.parent()).entry(0) } else { None };
        let mut node = self.node(place);
        loop {
            match node.search(time) {
                Ok(index) => return node.entry(index),
                Err(index) => {
                    found = node.entry(index).or(found);
                    let Some(child) = node.children.get(index) else { return found };
                    node = child;
                }
            }
        }
    }

    /// The product of the entries in `range`, oldest first. A reversed range is empty.
    pub fn range_query<M: Monoid<Partial = P>>(&self, monoid: &M, range: impl RangeBounds<T>) -> P {
        let mut product = None;
        self.visit_range(range, |factor| match &mut product {
            Some(product) => monoid.append(product, factor),
            None => product = Some(factor.clone()),
        });
        product.unwrap_or_else(|| monoid.identity())
    }

    /// Visits, oldest first, O(log n) partials whose product is that of the entries in `range`.
    ///
    /// This suits a caller for whom applying a partial costs less than a combine, as with a vector and matrices.
    pub fn visit_range<'a>(&'a self, range: impl RangeBounds<T>, mut visit: impl FnMut(&'a P)) {
        let Some((oldest, youngest)) = self.oldest().zip(self.youngest()) else { return };
        let (mut from, to) = (range.start_bound().cloned(), range.end_bound().cloned());
        if (from, Bound::Unbounded).contains(&oldest) {
            from = Bound::Included(oldest);
        }
        let reaches_youngest = (Bound::Unbounded, to).contains(&youngest);
        let rank_of = |bound| match bound {
            Bound::Included(time) | Bound::Excluded(time) => self.rank(self.locate(time)),
            Bound::Unbounded => 2 * self.height(),
        };
        let (root, mut first, last) = (self.height(), rank_of(from), rank_of(to));

        if first == 0 && last >= root && root > 0 {
            let finger = &self.spines[LEFT][0].node;
            let inside = finger.times.len() - entries_before(finger, from);
            if inside > 0 {
                visit(&self.suffixes[inside - 1]);
                (first, from) = (root, Bound::Unbounded);
            }
        }
        let whole_right_spine = reaches_youngest && first <= root && root > 0;
        for rank in first..=if whole_right_spine { root } else { last } {
            let from = if rank == first { from } else { Bound::Unbounded };
            let to = if rank == last && !reaches_youngest { to } else { Bound::Unbounded };
            let place = self.place_of_rank(rank);
            match self.share(place) {
                Some(share) if (from, to) == (Bound::Unbounded, Bound::Unbounded) => visit(share),
                _ => visit_node(self.node(place), from, to, &mut visit),
            }
        }
        if whole_right_spine {
            visit(&self.spines[RIGHT][0].product);
        }
    }

    /// The position of a place's stretch in time order.
    fn rank(&self, place: Place) -> usize {
        if place.side == LEFT { place.height } else { 2 * self.height() - place.height }
    }

    fn place_of_rank(&self, rank: usize) -> Place {
        if rank < self.height() {
            Place { side: LEFT, height: rank }
        } else {
            Place { side: RIGHT, height: 2 * self.height() - rank }
        }
    }

    /// The product of a place's stretch, if it is cached.
    fn share(&self, place: Place) -> Option<&P> {
        match self.spines[place.side].get(place.height) {
            Some(level) => (!level.share_is_stale).then_some(&level.share),
            None => Some(&self.inner),
        }
    }
}

impl<T: Copy, P> Node<T, P> {
    fn entry(&self, index: usize) -> Option<(T, &P)> {
        self.times.get(index).map(|&time| (time, &self.partials[self.slot(index)]))
    }
}

fn entries_before<T: Ord + Copy, P>(node: &Node<T, P>, from: Bound<T>) -> usize {
    node.times.partition_point(|time| !(from, Bound::Unbounded).contains(time))
}

fn visit_node<'a, T: Ord + Copy, P>(
    node: &'a Node<T, P>,
    from: Bound<T>,
    to: Bound<T>,
    visit: &mut impl FnMut(&'a P),
) {
    let start = entries_before(node, from);
    let end = node.times.partition_point(|time| (Bound::Unbounded, to).contains(time));
    if start > end {
        return;
    }
    if node.is_leaf() {
        return node.partials[start..end].iter().for_each(visit);
    }
    for index in start..=end {
        let from = if index == start { from } else { Bound::Unbounded };
        let to = if index == end { to } else { Bound::Unbounded };
        match (&node.children[index], from, to) {
            (hole, ..) if hole.is_bare() => {}
            (_, Bound::Unbounded, Bound::Unbounded) => visit(&node.partials[2 * index]),
            (child, ..) => visit_node(child, from, to, visit),
        }
        if index < end {
            visit(&node.partials[2 * index + 1]);
        }
    }
}
