//! The tree behind the [`Window`] trait, with and without its native bulk operations.

use std::ops::RangeBounds;

use super::{FibaTree, MinArity};
use crate::{Monoid, OrderError, OutOfOrderWindow, Window};

macro_rules! fiba_window {
    ($(#[$doc:meta])* $name:ident { $($bulk_operations:tt)* }) => {
        $(#[$doc])*
        #[derive(Clone)]
        pub struct $name<T, M: Monoid> {
            monoid: M,
            pub(crate) tree: FibaTree<T, M::Partial>,
        }

        impl<T: Ord + Copy, M: Monoid> $name<T, M> {
            /// An empty window, with an arity that suits the monoid.
            pub fn new(monoid: M) -> Self {
                Self::with_min_arity(monoid, MinArity::suited_to::<M::Partial>())
            }

            /// An empty window with the given arity.
            pub fn with_min_arity(monoid: M, min_arity: MinArity) -> Self {
                Self { tree: FibaTree::new(&monoid, min_arity), monoid }
            }

            /// Drops the evicted values and frees the nodes that wait on the deferred free list.
            pub fn release_garbage(&mut self) {
                self.tree.release_garbage();
            }
        }

        impl<T: Ord + Copy, M: Monoid> Window for $name<T, M> {
            type Time = T;
            type Monoid = M;

            fn monoid(&self) -> &M {
                &self.monoid
            }

            fn len(&self) -> usize {
                self.tree.len()
            }

            #[inline]
            fn oldest(&self) -> Option<T> {
                self.tree.oldest()
            }

            #[inline]
            fn youngest(&self) -> Option<T> {
                self.tree.youngest()
            }

            #[inline]
            fn query(&self) -> M::Partial {
                self.tree.query(&self.monoid)
            }

            #[inline]
            fn insert(&mut self, time: T, partial: M::Partial) -> Result<(), OrderError> {
                self.tree.insert(&self.monoid, time, partial);
                Ok(())
            }

            #[inline]
            fn evict_oldest(&mut self) {
                self.tree.evict_oldest(&self.monoid);
            }

            $($bulk_operations)*
        }

        impl<T: Ord + Copy, M: Monoid> OutOfOrderWindow for $name<T, M> {
            fn evict(&mut self, time: T) -> Option<M::Partial> {
                self.tree.evict(&self.monoid, time)
            }

            fn range_query(&self, range: impl RangeBounds<T>) -> M::Partial {
                self.tree.range_query(&self.monoid, range)
            }
        }
    };
}

fiba_window! {
    /// Bulk FiBA: a [`FibaTree`] with its monoid.
    BulkFiba {
        #[inline]
        fn bulk_evict(&mut self, time: T) {
            self.tree.bulk_evict(&self.monoid, time);
        }

        fn bulk_insert(&mut self, batch: &mut Vec<(T, M::Partial)>) -> Result<(), OrderError> {
            self.tree.bulk_insert(&self.monoid, batch)
        }
    }
}

fiba_window! {
    /// FiBA as it was before its bulk operations: the same tree, which takes a bulk one entry at a time.
    LoopingFiba {}
}
