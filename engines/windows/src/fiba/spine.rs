//! The spines: finger search, restructuring along them, and the pass down that repairs their aggregates.
//!
//! To restructure, a spine node is *attached* in its parent's hole, treated as any other child, and *detached*.

use std::mem::take;

use super::FibaTree;
use super::node::Node;
use crate::Monoid;
use crate::monoid::fold_into;

/// An index into the two spines.
pub(super) type Side = usize;
pub(super) const LEFT: Side = 0;
pub(super) const RIGHT: Side = 1;

/// A node on a spine, with its aggregates. The left finger uses the tree's suffixes in their stead.
#[derive(Clone, Debug)]
pub(super) struct SpineNode<T, P> {
    pub node: Node<T, P>,
    /// The product of the node's own stretch, which makes passing down an unchanged node one combine.
    pub share: P,
    pub share_is_stale: bool,
    /// The left or right aggregate.
    pub product: P,
}

/// A spine node, or the root if `height` is the tree's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub side: Side,
    pub height: usize,
}

impl Place {
    pub fn parent(self) -> Self {
        Self { height: self.height + 1, ..self }
    }
}

/// What the next pass down must repair.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Dirty {
    root: bool,
    /// For each spine, the number of nodes from the finger up.
    levels: [u8; 2],
}

impl<T: Ord + Copy, P: Clone> FibaTree<T, P> {
    /// Finger search: the place whose stretch holds `time`, found by climbing from the nearer finger.
    #[inline]
    pub(super) fn locate(&self, time: T) -> Place {
        let top = self.height();
        let beyond = |node: &Node<T, P>| node.times.last().is_some_and(|&last| time > last);
        let before = |node: &Node<T, P>| node.times.first().is_some_and(|&first| time < first);
        let (side, height) = if top > 0 && beyond(&self.root) {
            (RIGHT, self.spines[RIGHT][1..].iter().take_while(|parent| !beyond(&parent.node)).count())
        } else if top > 0 && before(&self.root) {
            (LEFT, self.spines[LEFT][1..].iter().take_while(|parent| !before(&parent.node)).count())
        } else {
            (RIGHT, top)
        };
        Place { side, height }
    }

    #[inline]
    pub(super) fn node(&self, place: Place) -> &Node<T, P> {
        self.spines[place.side].get(place.height).map_or(&self.root, |level| &level.node)
    }

    /// Opens a node for a change, which marks it dirty.
    #[inline(always)]
    pub(super) fn edit(&mut self, place: Place) -> (&mut Node<T, P>, &mut super::Pool<T, P>) {
        if place == (Place { side: LEFT, height: 0 }) {
            self.compact_left_finger();
        }
        let Some(level) = self.spines[place.side].get_mut(place.height) else {
            self.dirty.root = true;
            return (&mut self.root, &mut self.pool);
        };
        level.share_is_stale = true;
        let levels = &mut self.dirty.levels[place.side];
        *levels = (*levels).max(place.height as u8 + 1);
        (&mut level.node, &mut self.pool)
    }

    /// Puts a spine node into its parent's hole, and returns its index there.
    pub(super) fn attach(&mut self, place: Place) -> usize {
        let node = take(self.edit(place).0);
        let (parent, _) = self.edit(place.parent());
        let index = edge(parent, place.side);
        parent.children[index] = node;
        index
    }

    /// Takes the outermost child of the parent onto the spine, leaving a hole.
    pub(super) fn detach<M: Monoid<Partial = P>>(&mut self, monoid: &M, place: Place) {
        let (parent, _) = self.edit(place.parent());
        let index = edge(parent, place.side);
        parent.partials[2 * index] = monoid.identity();
        let node = take(&mut parent.children[index]);
        *self.edit(place).0 = node;
    }

    /// Splits the node at `place` if it is overfull, and so on upwards.
    #[inline(never)]
    pub(super) fn split_upwards<M: Monoid<Partial = P>>(&mut self, monoid: &M, mut place: Place) {
        while self.pool.min_arity.is_overfull(self.node(place)) {
            if place.height == self.height() {
                self.split_root(monoid);
            } else {
                self.split_spine_node(monoid, place);
            }
            place = place.parent();
        }
    }

    fn split_spine_node<M: Monoid<Partial = P>>(&mut self, monoid: &M, place: Place) {
        let index = self.attach(place);
        let (parent, pool) = self.edit(place.parent());
        if place.side == RIGHT {
            parent.split_child(monoid, pool, index, 2);
        } else {
            parent.absorb_growth(monoid, pool, index);
        }
        self.detach(monoid, place);
    }

    fn split_root<M: Monoid<Partial = P>>(&mut self, monoid: &M) {
        let height = self.height();
        let old_root = std::mem::replace(&mut self.root, self.pool.inner());
        self.root.children.push(old_root);
        self.root.partials.push(monoid.identity());
        self.root.split_child(monoid, &mut self.pool, 0, 2);
        for side in [LEFT, RIGHT] {
            self.spines[side].reserve_exact(1);
            self.spines[side].push(SpineNode {
                node: Node::default(),
                share: monoid.identity(),
                share_is_stale: true,
                product: monoid.identity(),
            });
            self.detach(monoid, Place { side, height });
        }
    }

    /// Gives the spine node at `place` entries from its sibling if it has none, and so on upwards.
    pub(super) fn refill_upwards<M: Monoid<Partial = P>>(&mut self, monoid: &M, mut place: Place) {
        while place.height < self.height() && self.node(place).is_bare() {
            let opposite = Place { side: 1 - place.side, ..place };
            let sibling_is_opposite = place.height + 1 == self.height() && self.root.arity() == 2;
            if sibling_is_opposite {
                self.attach(opposite);
            }
            let index = self.attach(place);
            let (parent, pool) = self.edit(place.parent());
            parent.rebalance_child(monoid, pool, index);
            if self.root.is_bare() {
                return self.shrink_root();
            }
            self.detach(monoid, place);
            if sibling_is_opposite {
                self.detach(monoid, opposite);
            }
            place = place.parent();
        }
    }

    /// Replaces a root that has no entries by its only child, which must be attached.
    pub(super) fn shrink_root(&mut self) {
        let child = self.root.children.pop().expect("an inner node has a child");
        let husk = self.crown(child, self.height() - 1);
        self.pool.recycle(husk, false);
    }

    /// Makes `node` the root, at a lower height, and returns the old root.
    pub(super) fn crown(&mut self, node: Node<T, P>, height: usize) -> Node<T, P> {
        self.spines.iter_mut().for_each(|spine| spine.truncate(height));
        self.suffixes.clear();
        self.dirty = Dirty { root: true, levels: [height as u8; 2] };
        std::mem::replace(&mut self.root, node)
    }

    /// The pass down: repairs the root, and each spine from its highest dirty node to its finger.
    #[inline(always)]
    pub(super) fn repair<M: Monoid<Partial = P>>(&mut self, monoid: &M) {
        let Dirty { root, levels } = take(&mut self.dirty);
        if root {
            fold_into(monoid, &self.root.partials, &mut self.inner);
        }
        if levels[LEFT] > 0 {
            self.repair_left(monoid, levels[LEFT].into());
        }
        let (dirty, clean) = self.spines[RIGHT].split_at_mut(levels[RIGHT].into());
        pass_down(monoid, dirty, clean, |share, above, out| monoid.combine_into(above, share, out));
    }

    #[inline(never)]
    fn repair_left<M: Monoid<Partial = P>>(&mut self, monoid: &M, levels: usize) {
        let Some((finger, upper)) = self.spines[LEFT].split_first_mut() else { return };
        let (dirty, clean) = upper.split_at_mut(levels - 1);
        pass_down(monoid, dirty, clean, |share, above, out| monoid.combine_into(share, above, out));

        let mut suffix = upper.first().map_or_else(|| monoid.identity(), |parent| parent.product.clone());
        self.suffixes.clear();
        self.suffixes.extend(finger.node.partials[self.evicted..].iter().rev().map(|value| {
            monoid.prepend(value, &mut suffix);
            suffix.clone()
        }));
    }
}

/// The index of the outermost child on one side.
fn edge<T, P>(node: &Node<T, P>, side: Side) -> usize {
    if side == LEFT { 0 } else { node.times.len() }
}

#[inline]
fn pass_down<T, M: Monoid>(
    monoid: &M,
    dirty: &mut [SpineNode<T, M::Partial>],
    clean: &[SpineNode<T, M::Partial>],
    join: impl Fn(&M::Partial, &M::Partial, &mut M::Partial),
) {
    let mut above = clean.first().map(|parent| &parent.product);
    for level in dirty.iter_mut().rev() {
        if take(&mut level.share_is_stale) {
            fold_into(monoid, &level.node.partials, &mut level.share);
        }
        match above {
            Some(above) => join(&level.share, above, &mut level.product),
            None => level.product.clone_from(&level.share),
        }
        above = Some(&level.product);
    }
}
