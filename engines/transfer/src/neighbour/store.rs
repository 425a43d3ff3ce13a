//! The trends of one slot: a table of rows, and an index that says which rows an event can extend.

use foldhash::HashMap;
use trendagg_core::{Result, Value};
use trendagg_query::{Comparison, Event, InBatch, Semantics, Separated};

use super::link::Link;
use super::list::{List, Listed};
use super::plan::{Kind, Plan};
use super::sums::Summand;
use super::table::{Frame, RowId, Table, Trends};
use super::tree::Tree;

#[derive(Clone, Debug)]
enum Index {
    Plain,
    Hashed(HashMap<Value, RowId>),
    /// With the line and value of the latest text, for the error if a number is ordered against it.
    Ordered(Tree, Option<(u64, Value)>),
    Listed(List),
}

#[derive(Clone, Debug)]
pub(super) struct Store<N> {
    pub(super) table: Table<N>,
    index: Index,
}

/// Working space.
#[derive(Default)]
pub(super) struct Bench<N> {
    pub(super) rows: Vec<RowId>,
    pub(super) trends: Trends<N>,
    pub(super) lookups: u64,
    pub(super) scanned: u64,
}

impl<N: Summand> Store<N> {
    pub(super) fn new(kind: &Kind) -> Self {
        let index = match kind {
            Kind::Plain => Index::Plain,
            Kind::Hashed(_) => Index::Hashed(HashMap::default()),
            Kind::Ordered(_) => Index::Ordered(Tree::default(), None),
            Kind::Listed(_) => Index::Listed(List::default()),
        };
        Self { table: Table::default(), index }
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        if self.table.is_empty() {
            return;
        }
        self.table.clear();
        match &mut self.index {
            Index::Plain => {}
            // Clearing takes as long as the map ever was, and a burst must not slow all later instants.
            Index::Hashed(rows) if rows.capacity() > 64 * rows.len() => *rows = HashMap::default(),
            Index::Hashed(rows) => rows.clear(),
            Index::Ordered(tree, text) => {
                tree.clear();
                *text = None;
            }
            Index::Listed(list) => list.clear(),
        }
    }

    /// Leaves in `bench.rows` the rows of the trends that `next` can extend. The store is not empty.
    #[inline]
    pub(super) fn select(
        &mut self,
        link: &Link,
        next: InBatch<'_>,
        plan: &Plan,
        frame: &Frame,
        bench: &mut Bench<N>,
    ) -> Result<()> {
        bench.rows.clear();
        match (&mut self.index, &link.indexed) {
            (Index::Listed(list), _) => {
                let takes = plan.semantics == Semantics::Next;
                bench.scanned += list.select(link, next, (&plan.layout, frame), takes, &mut bench.rows)?;
            }
            (Index::Plain, _) | (_, None) => bench.rows.push(0),
            (Index::Hashed(rows), Some(indexed)) => {
                bench.lookups += 1;
                bench.rows.extend(rows.get(&indexed.later.value(&next, &plan.layout)?));
            }
            (Index::Ordered(tree, text), Some(indexed)) => {
                bench.lookups += 1;
                let value = indexed.later.value(&next, &plan.layout)?;
                if value.is_null() {
                    return Ok(());
                }
                if indexed.comparison.orders() && (text.is_some() || value.is_text()) {
                    let fault = match text {
                        Some((line, text)) if !value.is_text() => {
                            (Comparison::AtLeast, &indexed.earlier, *line, &*text)
                        }
                        _ => (Comparison::Less, &indexed.later, next.line(), &value),
                    };
                    // The empty text stands between all numbers and all other texts.
                    tree.select(fault.0, &Value::from(""), &mut bench.rows);
                    bench.trends.clear(frame);
                    self.table.gather(&bench.rows, frame, &mut bench.trends);
                    if !bench.trends.is_empty(frame) {
                        return Err(Separated::unordered(fault.1, fault.2, fault.3, &plan.layout));
                    }
                    bench.rows.clear();
                }
                tree.select(indexed.comparison, &value, &mut bench.rows);
            }
        }
        Ok(())
    }

    /// Ends an instant in which the store was read. Under `next`, what was extended waits no longer.
    #[inline]
    pub(super) fn sweep(&mut self, plan: &Plan) {
        match &mut self.index {
            Index::Listed(list) => list.sweep(),
            _ if plan.semantics == Semantics::Next => self.clear(),
            _ => {}
        }
    }

    /// Takes in trends that end with `event`.
    #[inline]
    pub(super) fn add(
        &mut self,
        kind: &Kind,
        (event, trends): (InBatch<'_>, &Trends<N>),
        plan: &Plan,
        frame: &Frame,
        rows: &mut Vec<RowId>,
    ) -> Result<()> {
        let value = match kind {
            Kind::Plain | Kind::Listed(None) => Value::Null,
            Kind::Hashed(operand) | Kind::Ordered(operand) | Kind::Listed(Some(operand)) => {
                operand.value(&event, &plan.layout)?
            }
        };
        match &mut self.index {
            Index::Hashed(_) | Index::Ordered(..) if value.is_null() => return Ok(()),
            Index::Ordered(_, text) if value.is_text() => *text = Some((event.line(), value.clone())),
            _ => {}
        }
        self.insert(value, || Listed { event: event.into(), lanes_end: frame.live.end }, trends, frame, rows);
        Ok(())
    }

    #[inline]
    fn insert(
        &mut self,
        value: Value,
        listed: impl FnOnce() -> Listed,
        trends: &Trends<N>,
        frame: &Frame,
        rows: &mut Vec<RowId>,
    ) {
        let table = &mut self.table;
        rows.clear();
        match &mut self.index {
            Index::Plain => rows.push(if table.is_empty() { table.push(frame) } else { 0 }),
            Index::Hashed(known) => rows.push(*known.entry(value).or_insert_with(|| table.push(frame))),
            Index::Ordered(tree, _) => tree.path(&value, table, frame, rows),
            Index::Listed(list) => {
                let row = list
                    .free
                    .pop()
                    .inspect(|&row| table.wipe(row, frame))
                    .unwrap_or_else(|| table.push(frame));
                list.events.insert((value, row), listed());
                rows.push(row);
            }
        }
        table.spread(rows, frame, trends);
    }

    /// Moves the trends in live lanes to a store of the same kind, whose rows may have other room.
    pub(super) fn pour(
        &mut self,
        frame: &Frame,
        (into, new_frame): (&mut Self, &Frame),
        bench: &mut Bench<N>,
    ) {
        if self.table.is_empty() {
            return;
        }
        let mut carry = |value: &Value, row: RowId, listed: Option<Listed>| {
            bench.trends.clear(frame);
            self.table.gather(&[row], frame, &mut bench.trends);
            if !bench.trends.is_empty(frame) {
                into.insert(
                    value.clone(),
                    || listed.unwrap_or_default(),
                    &bench.trends,
                    new_frame,
                    &mut bench.rows,
                );
            }
        };
        match &mut self.index {
            Index::Plain => carry(&Value::Null, 0, None),
            Index::Hashed(rows) => rows.iter().for_each(|(value, &row)| carry(value, row, None)),
            Index::Ordered(tree, text) => {
                tree.values().iter().for_each(|(value, row)| carry(value, *row, None));
                if let (Index::Ordered(_, known), Some(_)) = (&mut into.index, &text) {
                    *known = text.take();
                }
            }
            Index::Listed(list) => {
                let events = std::mem::take(&mut list.events).into_iter();
                events.for_each(|((value, row), listed)| carry(&value, row, Some(listed)));
            }
        }
        self.clear();
    }
}
