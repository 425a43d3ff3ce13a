//! Between windows, whose bounds have 128 bits, and the times of instants.

use std::ops::RangeInclusive;

use trendagg_core::{Time, Windows};

/// The answered windows that hold some of these sorted instants, and the first open window that does.
pub(super) fn windows_touched<X>(
    windows: &Windows,
    mut instants: &[(Time, X)],
    first_open: i64,
) -> (Vec<i64>, Option<i64>) {
    let mut again = Vec::new();
    while let Some(&(time, _)) = instants.first() {
        let (first, last) = windows.holding(time).into_inner();
        let first = again.last().map_or(first, |&known: &i64| first.max(known + 1));
        again.extend(first..first_open.min(last.saturating_add(1)));
        if last >= first_open {
            return (again, Some(first.max(first_open)));
        }
        let next_start = windows.window(last + 1).start;
        instants = &instants[instants.partition_point(|instant| i128::from(instant.0) < next_start)..];
    }
    (again, None)
}

fn clamped(bound: i128) -> Time {
    bound.clamp(Time::MIN.into(), Time::MAX.into()) as Time
}

/// The times that an event in the window can have.
pub(super) fn times_of(windows: &Windows, window: i64) -> RangeInclusive<Time> {
    let bounds = windows.window(window);
    clamped(bounds.start)..=clamped(bounds.end - 1)
}

/// The start of the next window, if there is one that an event can be in.
pub(super) fn start_after(windows: &Windows, window: i64) -> Option<Time> {
    let start = windows.window(window.checked_add(1)?).start;
    (*windows != Windows::Whole && start <= Time::MAX.into()).then(|| clamped(start))
}
