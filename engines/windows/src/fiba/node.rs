//! A B-tree node, and the restructuring that needs no knowledge of spines.
//!
//! An inner node keeps the up aggregates of its children between its own values, so that refolding any node
//! reads one slice and follows no pointer:
//!
//! ```text
//! times             t0          t1
//! partials  up(c0)  v0  up(c1)  v1  up(c2)
//! children    c0          c1          c2
//! ```

use std::vec::Drain;

use super::pool::Pool;
use crate::Monoid;
use crate::monoid::fold_into;

/// A node and the subtree that it owns. The default node is a *hole*: the place of a child that a spine owns.
#[derive(Clone, Debug)]
pub(super) struct Node<T, P> {
    pub times: Vec<T>,
    pub partials: Vec<P>,
    pub children: Vec<Node<T, P>>,
    /// The entries in the whole subtree. Kept for plain nodes only.
    pub len: usize,
    /// The gap or child that the next insert is likely to go to.
    hint: usize,
}

impl<T, P> Default for Node<T, P> {
    fn default() -> Self {
        Self { times: Vec::new(), partials: Vec::new(), children: Vec::new(), len: 0, hint: 0 }
    }
}

impl<T, P> Node<T, P> {
    pub fn is_leaf(&self) -> bool {
        self.children.is_empty()
    }

    /// Whether there are no entries, as in a hole.
    pub fn is_bare(&self) -> bool {
        self.times.is_empty()
    }

    pub fn arity(&self) -> usize {
        self.times.len() + 1
    }

    /// Where in `partials` the value of an entry is.
    pub fn slot(&self, entry: usize) -> usize {
        if self.is_leaf() { entry } else { 2 * entry + 1 }
    }

    /// The entries of this node and of the subtrees that it owns.
    pub fn count(&self) -> usize {
        self.times.len() + self.children.iter().map(|child| child.len).sum::<usize>()
    }
}

impl<T: Ord + Copy, P: Clone> Node<T, P> {
    /// The index of the entry at `time`, or else of the child or gap that covers it.
    #[inline]
    pub fn search(&self, time: T) -> Result<usize, usize> {
        match count_up_to(&self.times, time) {
            count if self.times[..count].last() == Some(&time) => Ok(count - 1),
            count => Err(count),
        }
    }

    /// Like [`search`](Self::search), but first tries where the last insert went, as late items come in runs.
    #[inline]
    pub fn search_for_insert(&mut self, time: T) -> Result<usize, usize> {
        let found = match self.times.get(self.hint.wrapping_sub(1)..=self.hint) {
            Some(&[before, after]) if before < time && time < after => Err(self.hint),
            _ => self.search(time),
        };
        // In a leaf, the new entry will come before the next gap.
        found.inspect_err(|gap| self.hint = gap + usize::from(self.is_leaf()))
    }

    /// Starts loading the node's buffers, so that their cache misses overlap.
    #[inline]
    pub fn prefetch(&self) {
        prefetch(&self.times);
        prefetch(&self.children);
        prefetch(&self.partials);
    }

    /// Recomputes the up aggregate of a child.
    #[inline(always)]
    pub fn refold_child<M: Monoid<Partial = P>>(&mut self, monoid: &M, index: usize) {
        fold_into(monoid, &self.children[index].partials, &mut self.partials[2 * index]);
    }

    /// Recomputes the up aggregate and the size of a child.
    pub fn refresh_child<M: Monoid<Partial = P>>(&mut self, monoid: &M, index: usize) {
        self.refold_child(monoid, index);
        self.children[index].len = self.children[index].count();
    }

    /// Cuts older pieces off a child, at least one and until it fits, leaving it an arity of at least `keep`.
    ///
    /// Returns the number of pieces, which now stand before the child. The child itself is not refreshed.
    pub fn split_child<M: Monoid<Partial = P>>(
        &mut self,
        monoid: &M,
        pool: &mut Pool<T, P>,
        index: usize,
        keep: usize,
    ) -> usize {
        let mut child = std::mem::take(&mut self.children[index]);
        let (leaf, arity) = (child.is_leaf(), child.arity());
        let min_arity = pool.min_arity.of(&child);
        let max_arity = 2 * min_arity;
        // Nearly full, with room to merge into an emptied spine node.
        let fill = (max_arity - 2).max(min_arity + 1);
        let pieces = (arity - max_arity).div_ceil(fill).max(1);
        let mut uncut = (pieces * fill).min(arity - keep);

        let mut times = child.times.drain(..uncut);
        let mut partials = child.partials.drain(..if leaf { uncut } else { 2 * uncut });
        let mut children = child.children.drain(..if leaf { 0 } else { uncut });
        while uncut > 0 {
            let piece_arity = uncut.min(fill);
            uncut -= piece_arity;
            let mut piece = if leaf { pool.leaf() } else { pool.inner() };
            transfer(&mut times, piece_arity - 1, &mut piece.times);
            if leaf {
                transfer(&mut partials, piece_arity - 1, &mut piece.partials);
            } else {
                transfer(&mut partials, 2 * piece_arity - 1, &mut piece.partials);
                transfer(&mut children, piece_arity, &mut piece.children);
            }
            piece.len = piece.count();
            let mut up = monoid.identity();
            fold_into(monoid, &piece.partials, &mut up);
            self.children.push(piece);
            self.partials.push(up);
            self.partials.extend(partials.next());
            self.times.extend(times.next());
        }
        drop((times, partials, children));

        child.release_excess(max_arity);
        self.children[index] = child;
        self.times[index..].rotate_right(pieces);
        self.partials[2 * index..].rotate_right(2 * pieces);
        self.children[index..].rotate_right(pieces);
        pieces
    }

    /// Refreshes a plain child that has gained entries, splitting it if it must.
    #[inline(never)]
    pub fn absorb_growth<M: Monoid<Partial = P>>(&mut self, monoid: &M, pool: &mut Pool<T, P>, index: usize) {
        let (arity, min_arity) = (self.children[index].arity(), pool.min_arity.of(&self.children[index]));
        let pieces = if arity > 2 * min_arity { self.split_child(monoid, pool, index, min_arity) } else { 0 };
        self.refresh_child(monoid, index + pieces);
    }

    /// Mends an underfull child with a sibling: a merge, or a move where the two would fill a node.
    pub fn rebalance_child<M: Monoid<Partial = P>>(
        &mut self,
        monoid: &M,
        pool: &mut Pool<T, P>,
        index: usize,
    ) {
        let index = index.min(self.times.len() - 1);
        let mut younger = self.children.remove(index + 1);
        let older = &mut self.children[index];
        older.times.push(self.times.remove(index));
        older.partials.extend(self.partials.drain(2 * index + 1..2 * index + 3).next());
        older.times.append(&mut younger.times);
        older.partials.append(&mut younger.partials);
        older.children.append(&mut younger.children);
        pool.recycle(younger, older.is_leaf());
        // A merge must not leave a full node, or splits and merges could take turns up the whole tree.
        let (arity, min_arity) = (older.arity(), pool.min_arity.of(older));
        let pieces =
            if arity >= 2 * min_arity { self.split_child(monoid, pool, index, min_arity) } else { 0 };
        self.refresh_child(monoid, index + pieces);
    }

    /// Gives back the room that a large batch passed through.
    fn release_excess(&mut self, max_arity: usize) {
        if self.times.capacity() > 2 * max_arity {
            self.times.shrink_to(max_arity);
            self.partials.shrink_to(self.slot(max_arity));
            self.children.shrink_to(max_arity + 1);
        }
    }
}

/// Late items cluster at the young end, where a predictable scan beats a binary search's dependent loads.
#[inline(never)]
fn count_up_to<T: Ord + Copy>(mut times: &[T], time: T) -> usize {
    while let [older @ .., stride_start, _, _, _, _, _] = times
        && *stride_start > time
    {
        times = older;
    }
    while let [older @ .., last] = times
        && *last > time
    {
        times = older;
    }
    times.len()
}

#[inline]
fn prefetch<X>(buffer: &[X]) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..size_of_val(buffer).min(2048)).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: SSE is part of x86-64, and a prefetch is only a hint, which never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(buffer.as_ptr().cast::<i8>().wrapping_add(offset)) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = buffer;
}

/// Moves the next `count` items into an empty buffer, which grows no more than it must.
#[inline]
fn transfer<X>(from: &mut Drain<'_, X>, count: usize, to: &mut Vec<X>) {
    to.reserve_exact(count);
    to.extend(take_exactly(from, count));
}

/// The next `count` items, as an iterator whose length `Vec` trusts.
#[inline]
pub(super) fn take_exactly<X>(from: &mut Drain<'_, X>, count: usize) -> impl Iterator<Item = X> {
    assert!(count <= from.len());
    (0..count).map(|_| from.next().expect("the length was checked"))
}
