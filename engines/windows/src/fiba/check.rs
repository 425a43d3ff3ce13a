//! The invariant checker, and a record of the bulk-evict cases that tests have reached.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::Debug;

use super::FibaTree;
use super::node::Node;
use super::spine::{Dirty, LEFT, Place, RIGHT};
use crate::Monoid;
use crate::tests::product;

/// What a bulk evict did at one level of its cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum CutCase {
    NewRoot,
    EnoughLeft,
    Move,
    MergeSiblings,
    MergeCousins,
    MergeShrinksRoot,
}

thread_local! {
    pub(crate) static CUT_CASES: RefCell<BTreeSet<CutCase>> = RefCell::default();
    /// Whether the level above, in the present cut, was left with no entry.
    static PARENT_WAS_BARE: RefCell<bool> = RefCell::default();
}

impl<T: Ord + Copy, P: Clone> FibaTree<T, P> {
    /// Classifies the level that the cut is about to mend.
    pub(super) fn record_cut_case(&self, top: Place, height: usize, old_height: usize) {
        let place = Place { side: LEFT, height };
        let bare = self.node(place).is_bare();
        let parent_was_bare = PARENT_WAS_BARE.replace(bare) && height < top.height;
        let case = if top.side == RIGHT && height == top.height && height < old_height {
            CutCase::NewRoot
        } else if !bare || height >= self.height() {
            CutCase::EnoughLeft
        } else {
            let sibling = &self.node(place.parent()).children[1];
            let opposite = self.node(Place { side: RIGHT, height });
            match if sibling.is_bare() { opposite } else { sibling }.arity() + 1
                >= 2 * self.pool.min_arity.of(self.node(place))
            {
                true => CutCase::Move,
                false if sibling.is_bare() => CutCase::MergeShrinksRoot,
                false if parent_was_bare => CutCase::MergeCousins,
                false => CutCase::MergeSiblings,
            }
        };
        CUT_CASES.with_borrow_mut(|cases| cases.insert(case));
    }

    /// Asserts every invariant, evaluating each cached aggregate from the entries, and returns the entries.
    pub(crate) fn check<M: Monoid<Partial = P>>(&self, monoid: &M) -> Vec<(T, P)>
    where
        P: PartialEq + Debug,
    {
        let height = self.height();
        assert_eq!(self.spines[LEFT].len(), height);
        assert_eq!(self.dirty, Dirty::default());
        assert!(height == 0 || !self.root.is_bare());
        let values = |entries: &[(T, P)]| product(monoid, entries.iter().map(|entry| &entry.1));

        let mut entries = self.check_node(monoid, &self.root, height, [true, true]);
        assert_eq!(self.inner, values(&entries));

        let (mut left, mut right) = (Vec::new(), Vec::new());
        for (level, spine) in self.spines[LEFT].iter().enumerate().rev() {
            let mut stretch = self.check_node(monoid, &spine.node, level, [true, false]);
            stretch.drain(..if level == 0 { self.evicted } else { 0 });
            assert!(!stretch.is_empty());
            left.splice(..0, stretch.iter().cloned());
            if level == 0 {
                let suffixes: Vec<_> = (0..stretch.len()).rev().map(|from| values(&left[from..])).collect();
                assert_eq!(self.suffixes, suffixes);
                assert!(spine.share_is_stale);
            } else {
                assert!(!spine.share_is_stale && spine.share == values(&stretch));
                assert_eq!(spine.product, values(&left));
            }
        }
        assert!(height > 0 || (self.suffixes.is_empty() && self.evicted == 0));
        for (level, spine) in self.spines[RIGHT].iter().enumerate().rev() {
            let stretch = self.check_node(monoid, &spine.node, level, [false, true]);
            assert!(!stretch.is_empty());
            assert!(if spine.share_is_stale { level == 0 } else { spine.share == values(&stretch) });
            right.extend(stretch);
            assert_eq!(spine.product, values(&right));
        }

        entries.splice(..0, left);
        entries.extend(right);
        assert!(entries.is_sorted_by(|older, younger| older.0 < younger.0));
        assert_eq!(self.len, entries.len());
        entries
    }

    /// Checks a node that has holes on the given sides, and returns the entries that it owns.
    fn check_node<M>(&self, monoid: &M, node: &Node<T, P>, height: usize, holes: [bool; 2]) -> Vec<(T, P)>
    where
        M: Monoid<Partial = P>,
        P: PartialEq + Debug,
    {
        assert!(!self.pool.min_arity.is_overfull(node));
        assert!(holes.contains(&true) || node.arity() >= self.pool.min_arity.of(node));
        if height == 0 {
            assert!(node.is_leaf() && node.partials.len() == node.times.len());
            return node.times.iter().copied().zip(node.partials.iter().cloned()).collect();
        }
        assert_eq!((node.children.len(), node.partials.len()), (node.arity(), 2 * node.arity() - 1));
        let mut entries = Vec::new();
        for (index, child) in node.children.iter().enumerate() {
            let below = if (holes[LEFT] && index == 0) || (holes[RIGHT] && index == node.times.len()) {
                assert!(child.is_bare() && child.is_leaf());
                Vec::new()
            } else {
                self.check_node(monoid, child, height - 1, [false, false])
            };
            assert_eq!(child.len, below.len());
            assert_eq!(node.partials[2 * index], product(monoid, below.iter().map(|entry| &entry.1)));
            entries.extend(below);
            entries.extend(node.times.get(index).map(|&time| (time, node.partials[2 * index + 1].clone())));
        }
        entries
    }
}
