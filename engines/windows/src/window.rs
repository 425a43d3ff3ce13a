//! What every sliding-window structure offers, so that one can stand in for another.

use std::fmt;
use std::ops::RangeBounds;

use crate::Monoid;

/// The partial aggregate of a window's monoid.
pub type PartialOf<W> = <<W as Window>::Monoid as Monoid>::Partial;

/// A sequence of timestamped partials that knows their product.
///
/// The first-in, first-out structures refuse an item older than their youngest, and keep items with equal times
/// apart. Those that are also an [`OutOfOrderWindow`] take any time, and combine equal times into one entry.
pub trait Window {
    /// The timestamp.
    type Time: Ord + Copy;
    /// How partials combine.
    type Monoid: Monoid;

    /// The window's monoid.
    fn monoid(&self) -> &Self::Monoid;

    /// The number of entries.
    fn len(&self) -> usize;

    /// Whether there are no entries.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The time of the oldest entry.
    fn oldest(&self) -> Option<Self::Time>;

    /// The time of the youngest entry.
    fn youngest(&self) -> Option<Self::Time>;

    /// The product of all entries, oldest first.
    fn query(&self) -> PartialOf<Self>;

    /// Adds an item.
    ///
    /// # Errors
    /// [`OrderError::Late`] from a structure that needs its items in order. The window does not change.
    fn insert(&mut self, time: Self::Time, partial: PartialOf<Self>) -> Result<(), OrderError>;

    /// Removes the oldest entry, if there is one.
    fn evict_oldest(&mut self);

    /// Removes every entry up to and including `time`. Unless a structure knows better, this is a loop.
    #[inline]
    fn bulk_evict(&mut self, time: Self::Time) {
        while self.oldest().is_some_and(|oldest| oldest <= time) {
            self.evict_oldest();
        }
    }

    /// Moves in a batch that is sorted by time, as if item by item. Unless a structure knows better, it is.
    ///
    /// # Errors
    /// If the batch is unsorted, or late for a structure that needs order. Neither it nor the window changes.
    #[inline]
    fn bulk_insert(&mut self, batch: &mut Vec<(Self::Time, PartialOf<Self>)>) -> Result<(), OrderError> {
        check_sorted(batch)?;
        // In a sorted batch only the first item can be refused, so it goes in before any is taken out.
        let Some((time, partial)) = batch.first() else { return Ok(()) };
        self.insert(*time, partial.clone())?;
        batch.drain(..).skip(1).try_for_each(|(time, partial)| self.insert(time, partial))
    }
}

/// A window that is an ordered map, and so takes items in any order.
pub trait OutOfOrderWindow: Window {
    /// Removes the entry at exactly `time`, and returns its value.
    fn evict(&mut self, time: Self::Time) -> Option<PartialOf<Self>>;

    /// The product of the entries in `range`, oldest first. A reversed range is empty.
    fn range_query(&self, range: impl RangeBounds<Self::Time>) -> PartialOf<Self>;
}

/// Why an insert was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OrderError {
    /// A batch is not sorted by time.
    Unsorted {
        /// The first item that is older than the one before it.
        index: usize,
    },
    /// An item is older than the youngest in a structure that needs its items in order.
    Late,
}

impl fmt::Display for OrderError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsorted { index } => {
                write!(f, "item {index} of the batch is older than the one before it; sort the batch by time")
            }
            Self::Late => f.write_str("this window needs its items in time order; FiBA takes late ones"),
        }
    }
}

impl std::error::Error for OrderError {}

pub(crate) fn check_sorted<T: Ord, P>(batch: &[(T, P)]) -> Result<(), OrderError> {
    match batch.windows(2).position(|pair| pair[0].0 > pair[1].0) {
        Some(before) => Err(OrderError::Unsorted { index: before + 1 }),
        None => Ok(()),
    }
}

#[inline]
pub(crate) fn check_not_late<T: Ord>(youngest: Option<T>, time: T) -> Result<(), OrderError> {
    if youngest.is_some_and(|youngest| time < youngest) { Err(OrderError::Late) } else { Ok(()) }
}
