//! DABA Lite: Two-Stacks with its flip spread over time, so that no operation takes more than three combines.
//!
//! One ring of slots is cut at `l ≤ r ≤ a ≤ b`. Each slot holds the product from itself to the position shown:
//!
//! ```text
//!   [0, l)    [l, r)    [r, a)    [a, b)    [b, end)
//!   to b      to r      itself    to b      itself
//! ```
//!
//! Every update finishes one slot on each side of `r`, so the flip is over before the front runs out.

use std::collections::VecDeque;

use crate::window::check_not_late;
use crate::{Monoid, OrderError, Window};

/// DABA Lite: a first-in, first-out window with worst-case O(1) operations while it stays within its capacity.
#[derive(Clone)]
pub struct DabaLite<T, M: Monoid> {
    monoid: M,
    times: VecDeque<T>,
    slots: VecDeque<M::Partial>,
    l: usize,
    r: usize,
    a: usize,
    b: usize,
    /// The product of `[r, b)` while `l < r`.
    mid: M::Partial,
    /// The product of `[b, end)`.
    back: M::Partial,
}

impl<T, M: Monoid> DabaLite<T, M> {
    /// An empty window, whose ring is copied each time it doubles.
    pub fn new(monoid: M) -> Self {
        Self::with_capacity(monoid, 0)
    }

    /// An empty window with room for `capacity` items.
    pub fn with_capacity(monoid: M, capacity: usize) -> Self {
        let (mid, back) = (monoid.identity(), monoid.identity());
        let (times, slots) = (VecDeque::with_capacity(capacity), VecDeque::with_capacity(capacity));
        Self { monoid, times, slots, l: 0, r: 0, a: 0, b: 0, mid, back }
    }

    #[inline]
    fn fix_up(&mut self) {
        let end = self.slots.len();
        if self.b == 0 {
            (self.l, self.r, self.a, self.b) = (end, end, end, end);
            self.back = self.monoid.identity();
            return;
        }
        if self.l == self.b {
            (self.l, self.a, self.b) = (0, end, end);
            self.mid = std::mem::replace(&mut self.back, self.monoid.identity());
        }
        if self.l == self.r {
            self.r += 1;
            self.a += 1;
        } else {
            self.monoid.append(&mut self.slots[self.l], &self.mid);
            self.a -= 1;
            let mut unfinished = self.slots.range_mut(self.a..self.b);
            if let (Some(slot), Some(next)) = (unfinished.next(), unfinished.next()) {
                self.monoid.append(slot, next);
            }
        }
        self.l += 1;
    }
}

impl<T: Ord + Copy, M: Monoid> Window for DabaLite<T, M> {
    type Time = T;
    type Monoid = M;

    fn monoid(&self) -> &M {
        &self.monoid
    }

    fn len(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    fn oldest(&self) -> Option<T> {
        self.times.front().copied()
    }

    #[inline]
    fn youngest(&self) -> Option<T> {
        self.times.back().copied()
    }

    #[inline]
    fn query(&self) -> M::Partial {
        self.slots
            .front()
            .map_or_else(|| self.monoid.identity(), |front| self.monoid.combine(front, &self.back))
    }

    #[inline]
    fn insert(&mut self, time: T, partial: M::Partial) -> Result<(), OrderError> {
        check_not_late(self.youngest(), time)?;
        self.monoid.append(&mut self.back, &partial);
        self.times.push_back(time);
        self.slots.push_back(partial);
        self.fix_up();
        Ok(())
    }

    #[inline]
    fn evict_oldest(&mut self) {
        if self.slots.pop_front().is_some() {
            self.times.pop_front();
            (self.l, self.r, self.a, self.b) = (self.l - 1, self.r - 1, self.a - 1, self.b - 1);
            self.fix_up();
        }
    }
}

#[cfg(test)]
impl<T, M: Monoid<Partial: PartialEq + std::fmt::Debug>> DabaLite<T, M> {
    /// Asserts the size equations and what each slot means, given the items in the window.
    pub(crate) fn check(&self, items: &[M::Partial]) {
        let product = |items| crate::tests::product(&self.monoid, items);
        let Self { l, r, a, b, .. } = *self;
        assert!([l, r, a, b, items.len()].is_sorted());
        assert!(items.is_empty() || (r - l == a - r && l == items.len() - b + 1));
        for (index, slot) in self.slots.iter().enumerate() {
            let end = match index {
                _ if (l..r).contains(&index) => r,
                _ if (r..a).contains(&index) || index >= b => index + 1,
                _ => b,
            };
            assert_eq!(*slot, product(&items[index..end]));
        }
        assert_eq!(self.back, product(&items[b..]));
        assert!(l == r || self.mid == product(&items[r..b]));
    }
}
