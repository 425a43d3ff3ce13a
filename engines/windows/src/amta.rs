//! AMTA, the amortized monoid tree aggregator: a forest of binary trees that grows like a binary counter.
//!
//! Each level has one open node, its *tail*, which is the root of a tree; higher tails hold older items. Evicting
//! only kills slots along the path to the oldest item. The aggregates on that path go stale and are never read: a
//! stack holds the products of the live slots beside it.

use crate::window::check_not_late;
use crate::{Monoid, OrderError, Window};

type NodeId = u32;

/// An item on level 0; higher up, a whole node of the level below.
#[derive(Clone)]
struct Slot<T, P> {
    partial: P,
    youngest: T,
    child: Option<NodeId>,
}

/// The older slot is empty once evicted, and the younger one until it is used.
type Node<T, P> = [Option<Slot<T, P>>; 2];

/// AMTA: a first-in, first-out window with amortized O(1) updates, and a bulk evict in O(log n).
#[derive(Clone)]
pub struct Amta<T, M: Monoid> {
    monoid: M,
    nodes: Vec<Node<T, M::Partial>>,
    /// The deferred free list: roots of evicted subtrees.
    free: Vec<NodeId>,
    /// By level.
    tails: Vec<NodeId>,
    /// From the root of the oldest tree to the node of the oldest item.
    path: Vec<NodeId>,
    /// For each node on the path with two live slots, the product of the oldest tree from its younger slot on.
    stack: Vec<M::Partial>,
    /// The product of the oldest tree.
    front: M::Partial,
    /// The product of the other trees.
    back: M::Partial,
    len: usize,
}

impl<T: Ord + Copy, M: Monoid> Amta<T, M> {
    /// An empty window.
    pub fn new(monoid: M) -> Self {
        let (front, back) = (monoid.identity(), monoid.identity());
        let (nodes, free, tails, path, stack) = Default::default();
        Self { monoid, nodes, free, tails, path, stack, front, back, len: 0 }
    }

    fn slots(&self, node: NodeId) -> impl DoubleEndedIterator<Item = &Slot<T, M::Partial>> {
        self.nodes[node as usize].iter().flatten()
    }

    fn youngest_in(&self, node: NodeId) -> Option<T> {
        self.slots(node).next_back().map(|slot| slot.youngest)
    }

    #[inline]
    fn allocate(&mut self, older: Slot<T, M::Partial>) -> NodeId {
        let Some(id) = self.free.pop() else {
            self.nodes.push([Some(older), None]);
            return NodeId::try_from(self.nodes.len() - 1).expect("AMTA holds fewer than 2^32 nodes");
        };
        let node = &mut self.nodes[id as usize];
        for child in node.iter().flatten().filter_map(|slot| slot.child) {
            self.free.push(child);
        }
        *node = [Some(older), None];
        id
    }

    /// Extends the path and the stack from `next` down to the oldest item.
    #[inline]
    fn descend(&mut self, mut next: Option<NodeId>) {
        while let Some(node) = next {
            self.path.push(node);
            if let [Some(_), Some(younger)] = &self.nodes[node as usize] {
                self.stack.push(match self.stack.last() {
                    Some(rest) => self.monoid.combine(&younger.partial, rest),
                    None => younger.partial.clone(),
                });
            }
            next = self.slots(node).next().and_then(|slot| slot.child);
        }
    }

    /// Recomputes all that is derived from the forest, in O(log n).
    fn rebuild(&mut self) {
        self.path.clear();
        self.stack.clear();
        self.descend(self.tails.last().copied());
        let (mut front, mut back, mut len) = (self.monoid.identity(), self.monoid.identity(), 0);
        if let Some(item) = self.oldest_item() {
            front.clone_from(&item.partial);
            self.stack.last().into_iter().for_each(|rest| self.monoid.append(&mut front, rest));
            let beside_path = self.path.iter().rev().map(|&node| self.slots(node).count() - 1);
            len = 1 + beside_path.enumerate().map(|(level, slots)| slots << level).sum::<usize>();
        }
        for (level, &tail) in self.tails.iter().enumerate().rev().skip(1) {
            for slot in self.slots(tail) {
                self.monoid.append(&mut back, &slot.partial);
                len += 1 << level;
            }
        }
        (self.front, self.back, self.len) = (front, back, len);
    }

    fn oldest_item(&self) -> Option<&Slot<T, M::Partial>> {
        self.slots(*self.path.last()?).next()
    }
}

impl<T: Ord + Copy, M: Monoid> Window for Amta<T, M> {
    type Time = T;
    type Monoid = M;

    fn monoid(&self) -> &M {
        &self.monoid
    }

    fn len(&self) -> usize {
        self.len
    }

    #[inline]
    fn oldest(&self) -> Option<T> {
        self.oldest_item().map(|item| item.youngest)
    }

    #[inline]
    fn youngest(&self) -> Option<T> {
        self.youngest_in(*self.tails.first()?)
    }

    #[inline]
    fn query(&self) -> M::Partial {
        self.monoid.combine(&self.front, &self.back)
    }

    #[inline]
    fn insert(&mut self, time: T, partial: M::Partial) -> Result<(), OrderError> {
        check_not_late(self.youngest(), time)?;
        self.monoid.append(&mut self.back, &partial);
        self.len += 1;
        let mut carry = Slot { partial, youngest: time, child: None };
        let mut level = 0;
        loop {
            let Some(&tail) = self.tails.get(level) else {
                let root = self.allocate(carry);
                self.tails.push(root);
                break;
            };
            let [older, Some(younger)] = &self.nodes[tail as usize] else {
                self.nodes[tail as usize][1] = Some(carry);
                break;
            };
            let total = match older {
                Some(older) => self.monoid.combine(&older.partial, &younger.partial),
                None => younger.partial.clone(),
            };
            let full = Slot { partial: total, youngest: younger.youngest, child: Some(tail) };
            self.tails[level] = self.allocate(carry);
            (carry, level) = (full, level + 1);
        }
        if level + 1 == self.tails.len() {
            self.rebuild();
        }
        Ok(())
    }

    #[inline]
    fn evict_oldest(&mut self) {
        let Some(rest) = self.stack.pop() else {
            // The oldest tree is down to one item, or there is none.
            self.free.extend(self.tails.pop());
            return self.rebuild();
        };
        self.front = rest;
        self.len -= 1;
        while let Some(&id) = self.path.last() {
            let node = &mut self.nodes[id as usize];
            if let [older @ Some(_), Some(younger)] = node {
                *older = None;
                let next = younger.child;
                return self.descend(next);
            }
            *node = [None, None];
            self.free.push(id);
            self.path.pop();
        }
    }

    fn bulk_evict(&mut self, time: T) {
        if self.oldest().is_none_or(|oldest| oldest > time) {
            return;
        }
        while self.tails.last().is_some_and(|&root| self.youngest_in(root) <= Some(time)) {
            self.free.extend(self.tails.pop());
        }
        let mut next = self.tails.last().copied();
        while let Some(node) = next {
            let evicted = self.nodes[node as usize][0].take_if(|older| older.youngest <= time);
            self.free.extend(evicted.and_then(|slot| slot.child));
            next = self.slots(node).next().and_then(|slot| slot.child);
        }
        self.rebuild();
    }
}

#[cfg(test)]
impl<T: Ord + Copy, M: Monoid<Partial: PartialEq + std::fmt::Debug>> Amta<T, M> {
    /// Asserts that each node is reachable exactly once, and that the forest holds the window's items.
    pub(crate) fn check(&self, items: &[M::Partial]) {
        let mut visits = vec![0; self.nodes.len()];
        let mut items_below = |mut pending: Vec<NodeId>| {
            let mut found = Vec::new();
            while let Some(node) = pending.pop() {
                visits[node as usize] += 1;
                pending.extend(self.slots(node).rev().filter_map(|slot| slot.child));
                found.extend(
                    self.slots(node).filter(|slot| slot.child.is_none()).map(|slot| slot.partial.clone()),
                );
            }
            found
        };
        assert_eq!(items_below(self.tails.clone()), items);
        items_below(self.free.clone());
        assert!(visits.iter().all(|&count| count == 1));
    }
}
