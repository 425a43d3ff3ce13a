//! Two-Stacks Lite: a first-in, first-out queue that knows the product of its items.
//!
//! One deque is cut in two. A front slot holds the product from itself to the end of the front. A back slot
//! holds its own item, and one variable holds the product of the back. When the front runs out, a *flip* turns
//! every slot into a suffix product. Each item costs at most two combines in its lifetime.

use std::collections::VecDeque;

use crate::window::check_not_late;
use crate::{Monoid, OrderError, Window};

/// A Two-Stacks Lite queue of partials, without timestamps.
///
/// The monoid is passed to each call, so a million queues can share one. An empty queue owns no heap memory.
#[derive(Clone, Debug)]
pub struct TwoStacksQueue<P> {
    slots: VecDeque<P>,
    back_len: usize,
    /// The product of the back while that has two slots or more; otherwise spare storage.
    back: Option<P>,
}

impl<P> Default for TwoStacksQueue<P> {
    fn default() -> Self {
        Self::new()
    }
}

impl<P> TwoStacksQueue<P> {
    /// An empty queue.
    pub const fn new() -> Self {
        Self { slots: VecDeque::new(), back_len: 0, back: None }
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    /// Drops every item and keeps the queue's capacity.
    pub fn clear(&mut self) {
        self.slots.clear();
        self.back_len = 0;
    }

    /// Removes every item without a combine, handing the slots back so that their storage can be reused.
    pub fn drain(&mut self) -> impl Iterator<Item = P> + '_ {
        self.back_len = 0;
        self.slots.drain(..)
    }

    /// The products of the older and the younger part of the queue; `None` stands for an empty part.
    #[inline]
    pub fn parts(&self) -> (Option<&P>, Option<&P>) {
        let front = if self.slots.len() > self.back_len { self.slots.front() } else { None };
        let back = match self.back_len {
            0 => None,
            1 => self.slots.back(),
            _ => self.back.as_ref(),
        };
        (front, back)
    }
}

impl<P: Clone> TwoStacksQueue<P> {
    /// Adds the youngest item.
    #[inline]
    pub fn push<M: Monoid<Partial = P>>(&mut self, monoid: &M, partial: P) {
        match (self.back_len, &mut self.back) {
            (0, _) => {}
            (1, Some(back)) => monoid.combine_into(&self.slots[self.slots.len() - 1], &partial, back),
            (_, Some(back)) => monoid.append(back, &partial),
            (_, None) => self.back = Some(monoid.combine(&self.slots[self.slots.len() - 1], &partial)),
        }
        self.slots.push_back(partial);
        self.back_len += 1;
    }

    /// Removes the oldest item and returns its slot, so that the storage can be reused.
    ///
    /// The slot holds either the item or a product that starts with it.
    #[inline]
    pub fn pop<M: Monoid<Partial = P>>(&mut self, monoid: &M) -> Option<P> {
        let oldest = self.slots.pop_front()?;
        if self.back_len > self.slots.len() {
            self.flip(monoid);
        }
        Some(oldest)
    }

    /// The product of all items, oldest first.
    #[inline]
    pub fn query<M: Monoid<Partial = P>>(&self, monoid: &M) -> P {
        match self.parts() {
            (Some(front), Some(back)) => monoid.combine(front, back),
            (Some(only), None) | (None, Some(only)) => only.clone(),
            (None, None) => monoid.identity(),
        }
    }

    fn flip<M: Monoid<Partial = P>>(&mut self, monoid: &M) {
        self.back_len = 0;
        self.slots.iter_mut().rev().reduce(|suffix, slot| {
            monoid.append(slot, suffix);
            slot
        });
    }
}

/// Two-Stacks Lite: a [`TwoStacksQueue`] with timestamps. Updates are amortized O(1); a flip is O(n).
#[derive(Clone)]
pub struct TwoStacksLite<T, M: Monoid> {
    monoid: M,
    times: VecDeque<T>,
    queue: TwoStacksQueue<M::Partial>,
}

impl<T, M: Monoid> TwoStacksLite<T, M> {
    /// An empty window.
    pub fn new(monoid: M) -> Self {
        Self { monoid, times: VecDeque::new(), queue: TwoStacksQueue::new() }
    }
}

impl<T: Ord + Copy, M: Monoid> Window for TwoStacksLite<T, M> {
    type Time = T;
    type Monoid = M;

    fn monoid(&self) -> &M {
        &self.monoid
    }

    fn len(&self) -> usize {
        self.times.len()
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
        self.queue.query(&self.monoid)
    }

    #[inline]
    fn insert(&mut self, time: T, partial: M::Partial) -> Result<(), OrderError> {
        check_not_late(self.youngest(), time)?;
        self.times.push_back(time);
        self.queue.push(&self.monoid, partial);
        Ok(())
    }

    #[inline]
    fn evict_oldest(&mut self) {
        self.times.pop_front();
        self.queue.pop(&self.monoid);
    }
}

#[cfg(test)]
impl<T, M: Monoid<Partial: PartialEq + std::fmt::Debug>> TwoStacksLite<T, M> {
    /// Asserts what each slot means, given the items in the window.
    pub(crate) fn check(&self, items: &[M::Partial]) {
        let product = |items| crate::tests::product(&self.monoid, items);
        let front = items.len() - self.queue.back_len;
        for (index, slot) in self.queue.slots.iter().enumerate() {
            assert_eq!(*slot, product(&items[index..front.max(index + 1)]));
        }
        assert_eq!(self.queue.parts().1.cloned().unwrap_or(self.monoid.identity()), product(&items[front..]));
    }
}
