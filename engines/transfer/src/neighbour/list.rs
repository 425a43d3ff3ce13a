//! Trends kept event by event, for what sums over ranges cannot do: several conditions, one that is not separable,
//! or `next`, where an event takes the trends that it extends away. One comparison still narrows the search.

use std::collections::BTreeMap;
use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::ops::RangeBounds;

use trendagg_core::{Layout, Result, Value};
use trendagg_query::{Comparison, InBatch, Kept};

use super::link::Link;
use super::table::{Frame, LaneId, RowId};

/// The operand that the list is ordered by, or null; and the row, which tells equal ones apart.
type Key = (Value, RowId);

#[derive(Clone, Debug, Default)]
pub(super) struct Listed {
    pub(super) event: Kept,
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

    /// Appends the rows of the events that `next` can follow, and gives the number of events looked at.
    pub(super) fn select(
        &mut self,
        link: &Link,
        next: InBatch<'_>,
        (layout, frame): (&Layout, &Frame),
        takes: bool,
        rows: &mut Vec<RowId>,
    ) -> Result<u64> {
        let (mut ranges, mut conditions) = ([Some((Unbounded, Unbounded)), None], &link.conditions);
        if let Some(indexed) = &link.indexed {
            let value = indexed.later.value(&next, layout)?;
            // Where a number might be ordered against a text, the conditions as written decide, or name the fault.
            if !(indexed.comparison.orders() && self.has_other_kind(&value)) {
                (ranges, conditions) = (matching(indexed.comparison, value), &link.rest);
            }
        }
        let mut looked_at = 0;
        for range in ranges.into_iter().flatten() {
            'events: for (key, listed) in self.events.range(range) {
                looked_at += 1;
                if listed.lanes_end <= frame.live.start {
                    self.taken.push(key.clone());
                    continue;
                }
                for condition in conditions {
                    if !condition.holds_between(&listed.event, &next, layout)? {
                        continue 'events;
                    }
                }
                rows.push(key.1);
                if takes {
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

    fn has_other_kind(&self, value: &Value) -> bool {
        let is_text = |(key, _): (&Key, _)| key.0.is_text();
        match value {
            Value::Text(_) => self.events.range(not_null()).next().is_some_and(|least| !is_text(least)),
            _ => self.events.last_key_value().is_some_and(is_text),
        }
    }
}

fn not_null() -> (Bound<Key>, Bound<Key>) {
    (Excluded((Value::Null, RowId::MAX)), Unbounded)
}

/// The keys whose value `v` has `v comparison value`.
fn matching(comparison: Comparison, value: Value) -> [Option<(Bound<Key>, Bound<Key>)>; 2] {
    if value.is_null() {
        return [None, None];
    }
    let (least, first, last) = (not_null().start_bound().cloned(), (value.clone(), 0), (value, RowId::MAX));
    match comparison {
        Comparison::Equal => [Some((Included(first), Included(last))), None],
        Comparison::Unequal => [Some((least, Excluded(first))), Some((Excluded(last), Unbounded))],
        Comparison::Less => [Some((least, Excluded(first))), None],
        Comparison::AtMost => [Some((least, Included(last))), None],
        Comparison::Greater => [Some((Excluded(last), Unbounded)), None],
        Comparison::AtLeast => [Some((Included(first), Unbounded)), None],
    }
}
