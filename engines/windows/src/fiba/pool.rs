//! The deferred free list.
//!
//! Freeing m evicted entries would take O(m). A bulk evict only hands over the roots of the subtrees that it cut
//! off. They are taken apart one node at a time, when an insert needs a node, so garbage is used up before
//! memory grows. Leaves and inner nodes are kept apart because their buffers differ in size.

use super::MinArity;
use super::node::Node;

/// The source of nodes, and the bounds on their arity.
#[derive(Clone, Debug)]
pub(super) struct Pool<T, P> {
    pub min_arity: MinArity,
    leaves: Vec<Node<T, P>>,
    /// Inner nodes that still own their children.
    subtrees: Vec<Node<T, P>>,
    /// Inner nodes that have been emptied.
    husks: Vec<Node<T, P>>,
}

impl<T, P> Pool<T, P> {
    pub fn new(min_arity: MinArity) -> Self {
        Self { min_arity, leaves: Vec::new(), subtrees: Vec::new(), husks: Vec::new() }
    }

    /// Takes over a subtree without visiting it.
    #[inline]
    pub fn discard(&mut self, node: Node<T, P>) {
        if !node.is_leaf() {
            self.subtrees.push(node);
        } else if node.times.capacity() > 0 {
            self.leaves.push(node);
        }
    }

    /// Takes over a node whose contents have been moved out.
    pub fn recycle(&mut self, node: Node<T, P>, was_leaf: bool) {
        if was_leaf { self.leaves.push(node) } else { self.husks.push(node) }
    }

    /// An empty node with a leaf's buffers.
    pub fn leaf(&mut self) -> Node<T, P> {
        while self.leaves.is_empty() && self.open_subtree() {}
        emptied(self.leaves.pop())
    }

    /// An empty node with an inner node's buffers.
    pub fn inner(&mut self) -> Node<T, P> {
        if self.husks.is_empty() {
            self.open_subtree();
        }
        emptied(self.husks.pop())
    }

    /// Frees everything.
    pub fn release(&mut self) {
        *self = Self::new(self.min_arity);
    }

    fn open_subtree(&mut self) -> bool {
        let Some(mut node) = self.subtrees.pop() else { return false };
        node.children.drain(..).for_each(|child| self.discard(child));
        self.husks.push(node);
        true
    }
}

fn emptied<T, P>(node: Option<Node<T, P>>) -> Node<T, P> {
    let mut node = node.unwrap_or_default();
    node.times.clear();
    node.partials.clear();
    node
}
