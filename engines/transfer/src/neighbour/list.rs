//! Trends kept event by event, for what sums over ranges cannot do: several conditions, one that is not separable,
//! or `next`, where an event takes the trends that it extends away. One comparison still narrows the search.

use std::collections::BTreeMap;
use std::ops::Bound::{self, Excluded, Included, Unbounded};

use trendagg_core::{Result, Value};
use trendagg_query::{Comparison, Kept, Semantics};

use super::bundle::{Members, Subject};
use super::link::Link;
use super::plan::Plan;
use super::table::{Frame, LaneId, RowId};

/// The operand that the list is ordered by, or null; and the row, which tells equal ones apart.
type Key = (Value, RowId);

#[derive(Clone, Debug, Default)]
pub(super) struct Listed {
    pub(super) event: Kept,
    pub(super) members: Members,
    /// Its trends are all in lanes before this.
    pub(super) lanes_end: LaneId,
}

#[derive(Clone, Debug, Default)]
pub(super) struct List {
    pub(super) events: BTreeMap<Key, Listed>,
    /// The events that have been extended in this instant, under `next`.
    taken: Vec<Key>,
    /// Rows that no event has any more.
    pub(super) free: Vec<RowId>,
}

impl List {
    pub(super) fn clear(&mut self) {
        self.events.clear();
        self.free.clear();
    }

    /// Appends the rows of the events that `next` can follow, and gives the number of events looked at. `sought` is
    /// the link's indexed comparison with its later operand, if that is to be used.
    pub(super) fn select(
        &mut self,
        link: &Link,
        sought: Option<(Comparison, Value)>,
        next: Subject<'_>,
        plan: &Plan,
        frame: &Frame,
        rows: &mut Vec<RowId>,
    ) -> Result<u64> {
        let (ranges, conditions) = match sought {
            Some((comparison, value)) => (matching(comparison, value), &link.rest),
            None => ([Some((Unbounded, Unbounded)), None], &link.conditions),
        };
        let mut looked_at = 0;
        for range in ranges.into_iter().flatten() {
            'events: for (key, listed) in self.events.range(range) {
                looked_at += 1;
                if listed.lanes_end <= frame.live.start {
                    self.taken.push(key.clone());
                    continue;
                } else if listed.members & next.members == 0 {
                    continue;
                }
                for condition in conditions {
                    if !condition.holds_between(&listed.event, &next.event, &plan.layout)? {
                        continue 'events;
                    }
                }
                rows.push(key.1);
                if plan.semantics == Semantics::Next {
                    self.taken.push(key.clone());
                }
            }
        }
        Ok(looked_at)
    }

    /// Drops the events that were taken, or found to be over.
    #[inline]
    pub(super) fn sweep(&mut self) {
        for key in self.taken.drain(..) {
            self.free.extend(self.events.remove(&key).map(|_| key.1));
        }
    }
}

/// The keys whose value `v` has `v comparison value`.
fn matching(comparison: Comparison, value: Value) -> [Option<(Bound<Key>, Bound<Key>)>; 2] {
    if value.is_null() {
        return [None, None];
    }
    let (least, first, last) = (Excluded((Value::Null, RowId::MAX)), (value.clone(), 0), (value, RowId::MAX));
    match comparison {
        Comparison::Equal => [Some((Included(first), Included(last))), None],
        Comparison::Unequal => [Some((least, Excluded(first))), Some((Excluded(last), Unbounded))],
        Comparison::Less => [Some((least, Excluded(first))), None],
        Comparison::AtMost => [Some((least, Included(last))), None],
        Comparison::Greater => [Some((Excluded(last), Unbounded)), None],
        Comparison::AtLeast => [Some((Included(first), Unbounded)), None],
    }
}
