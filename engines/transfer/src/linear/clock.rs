//! The windows that some bundles share, and which of them closes next.

use trendagg_core::{Time, Windows};

use super::bundle::Bundle;
use crate::algebra::Pack;

pub(super) struct Clock {
    pub(super) windows: Windows,
    pub(super) bundles: Vec<usize>,
    /// The bundles' queries, in the order of their rows.
    pub(super) queries: Vec<usize>,
    /// The oldest window that has not been closed.
    pub(super) next: i64,
    pane_end: Time,
}

impl Clock {
    pub(super) fn new<P: Pack>(windows: Windows, members: Vec<usize>, bundles: &[Bundle<P>]) -> Self {
        let mut queries: Vec<_> =
            members.iter().flat_map(|&bundle| &bundles[bundle].queries).copied().collect();
        queries.sort_unstable();
        Self { windows, bundles: members, queries, next: i64::MIN, pane_end: Time::MIN }
    }

    /// Whether the next window ends by `time` and some partition has a cell, which only an open window gives it.
    pub(super) fn is_due<P: Pack>(&self, time: i128, bundles: &[Bundle<P>]) -> bool {
        self.windows.window(self.next).end <= time
            && self.bundles.iter().any(|&bundle| !bundles[bundle].live.is_empty())
    }

    /// Moves to the pane that holds `time`, once the windows before it are closed, and returns its end.
    pub(super) fn enter<P: Pack>(&mut self, time: Time, bundles: &mut [Bundle<P>]) -> Time {
        if time >= self.pane_end {
            let (first, last) = self.windows.holding(time).into_inner();
            for &bundle in &self.bundles {
                (bundles[bundle].first_window, bundles[bundle].last_window) = (first, last);
            }
            (self.next, self.pane_end) = (first, self.windows.pane_end(time));
        }
        self.pane_end
    }
}
