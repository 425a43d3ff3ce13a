//! Results: one row per query, window and group that has a trend.

use std::cmp::Ordering;

use smallvec::SmallVec;

use crate::{Exact, Value, Window};

/// The value of one aggregate, or `None` where there was nothing to aggregate.
pub type Cell = Option<Exact>;

/// The aggregates of one query over one window and group.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Row {
    /// The query's place in its file, from 0.
    pub query: usize,
    /// The window.
    pub window: Window,
    /// The values of the grouping attributes, in the order of `GROUP-BY`.
    pub group: Vec<Value>,
    /// The aggregates, in the order of `RETURN`.
    pub cells: SmallVec<[Cell; 2]>,
}

impl Row {
    /// The order in which rows are written: by window end, then query, then group.
    #[inline]
    pub fn order(&self, other: &Self) -> Ordering {
        (self.window.end, self.query, &self.group).cmp(&(other.window.end, other.query, &other.group))
    }
}
