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

    /// Moves on to the next window that some cell must hear of, if that ends by `time`.
    pub(super) fn find_due<P: Pack>(&mut self, time: i128, bundles: &[Bundle<P>]) -> bool {
        if self.windows.window(self.next).end > time {
            return false;
        }
        let soonest = |bundle: &Bundle<P>| {
            if bundle.live.is_empty() {
                bundle.resting.front().map(|oldest| oldest.0)
            } else {
                Some(self.next)
            }
        };
        let due = self.bundles.iter().filter_map(|&bundle| soonest(&bundles[bundle])).min();
        due.filter(|&window| self.windows.window(window).end <= time)
            .inspect(|&window| self.next = window)
            .is_some()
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
