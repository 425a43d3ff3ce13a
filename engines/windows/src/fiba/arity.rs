//! How wide nodes are.

use std::fmt;

use super::node::Node;
use crate::monoid::is_small;

/// The least arity µ of a plain node; the greatest is 2µ.
///
/// Wide leaves save memory and splits, while each level of inner nodes is refolded by every late insert. So the
/// two may differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MinArity {
    pub(crate) leaf: u16,
    pub(crate) inner: u16,
}

impl MinArity {
    /// The widest nodes allowed.
    pub const LIMIT: usize = 1024;

    /// The same µ for all nodes, as in the paper; `None` unless it is from 2 to [`LIMIT`](Self::LIMIT).
    pub const fn new(min_arity: usize) -> Option<Self> {
        if min_arity < 2 || min_arity > Self::LIMIT {
            return None;
        }
        Some(Self { leaf: min_arity as u16, inner: min_arity as u16 })
    }

    /// A good choice for partials of type `P`: wide if they are a few plain words, and narrow otherwise.
    pub const fn suited_to<P>() -> Self {
        if is_small::<P>() { Self { leaf: 32, inner: 16 } } else { Self { leaf: 4, inner: 4 } }
    }

    /// The µ of a node.
    #[inline]
    pub(super) fn of<T, P>(self, node: &Node<T, P>) -> usize {
        (if node.is_leaf() { self.leaf } else { self.inner }).into()
    }

    #[inline]
    pub(super) fn is_overfull<T, P>(self, node: &Node<T, P>) -> bool {
        node.arity() > 2 * self.of(node)
    }
}

/// Writes µ, or the µ of leaves and that of inner nodes, as in `32/16`.
impl fmt::Display for MinArity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.leaf)?;
        if self.inner == self.leaf { Ok(()) } else { write!(f, "/{}", self.inner) }
    }
}
