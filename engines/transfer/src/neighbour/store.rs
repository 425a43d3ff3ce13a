//! The trends of one slot: a table of rows, and an index that says which rows an event can extend.

use foldhash::HashMap;
use trendagg_core::{Result, Value};
use trendagg_query::Semantics;

use super::bundle::Subject;
use super::link::Link;
use super::list::{List, Listed};
use super::operands::Operands;
use super::plan::{Kind, Plan};
use super::sums::Summand;
use super::table::{Frame, RowId, Table, Trends};
use super::tree::Tree;

#[derive(Clone, Debug)]
enum Index {
    Plain,
    Hashed(HashMap<Value, RowId>),
    Ordered(Tree),
    Listed(List),
}

#[derive(Clone, Debug)]
pub(super) struct Store<N> {
    pub(super) table: Table<N>,
    /// The storage of the table before the last rebuild, for the next. New pages would cost a fifth of the time.
    spare: Table<N>,
    index: Index,
    operands: Operands,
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
            Kind::Ordered(_) => Index::Ordered(Tree::default()),
            Kind::Listed(_) => Index::Listed(List::default()),
        };
        Self { table: Table::default(), spare: Table::default(), index, operands: Operands::default() }
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.operands = Operands::default();
        if self.table.is_empty() {
            return;
        }
        self.table.clear();
        match &mut self.index {
            Index::Plain => {}
            // Clearing takes as long as the map ever was, and a burst must not slow all later instants.
            Index::Hashed(rows) if rows.capacity() > 64 * rows.len() => *rows = HashMap::default(),
            Index::Hashed(rows) => rows.clear(),
            Index::Ordered(tree) => tree.clear(),
            Index::Listed(list) => list.clear(),
        }
    }

    /// Leaves in `bench.rows` the rows of the trends that `next` can extend. The store is not empty.
    #[inline]
    pub(super) fn select(
        &mut self,
        link: &Link,
        next: Subject<'_>,
        plan: &Plan,
        frame: &Frame,
        bench: &mut Bench<N>,
    ) -> Result<()> {
        bench.rows.clear();
        let sought = link.indexed.as_ref().map(|indexed| {
            Ok((indexed.comparison, self.operands.later(indexed, next, &plan.layout, frame)?))
        });
        match (&mut self.index, sought) {
            // Where the indexed comparison could fail, the conditions decide in their own order.
            (Index::Listed(list), sought) => {
                bench.scanned +=
                    list.select(link, sought.and_then(Result::ok), next, plan, frame, &mut bench.rows)?;
            }
            (Index::Plain, _) | (_, None) => bench.rows.push(0),
            (_, Some(Err(error))) => return Err(error),
            (_, Some(Ok((_, Value::Null)))) => {}
            (Index::Hashed(rows), Some(Ok((_, value)))) => {
                bench.lookups += 1;
                bench.rows.extend(rows.get(&value));
            }
            (Index::Ordered(tree), Some(Ok((comparison, value)))) => {
                bench.lookups += 1;
                tree.select(comparison, &value, &mut bench.rows);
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

    /// Takes in trends that end with `last`.
    #[inline]
    pub(super) fn add(
        &mut self,
        kind: &Kind,
        (last, trends): (Subject<'_>, &Trends<N>),
        plan: &Plan,
        frame: &Frame,
        rows: &mut Vec<RowId>,
    ) {
        let value = match kind {
            Kind::Plain | Kind::Listed(None) => Value::Null,
            Kind::Hashed(operand) | Kind::Ordered(operand) | Kind::Listed(Some(operand)) => {
                self.operands.earlier(operand, last, &plan.layout, frame)
            }
        };
        self.insert(
            value,
            || Listed { event: last.event.into(), members: last.members, lanes_end: frame.live.end },
            trends,
            frame,
            rows,
        );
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
            // A null matches nothing. The row is there so that the store is read, and a fault is met.
            Index::Hashed(_) | Index::Ordered(_) if value.is_null() => {
                rows.extend(table.is_empty().then(|| table.push(frame)))
            }
            Index::Hashed(known) => rows.push(*known.entry(value).or_insert_with(|| table.push(frame))),
            Index::Ordered(tree) => tree.path(&value, table, frame, rows),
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

    /// Moves the trends in live lanes to rows with other room, and forgets the values that have none.
    pub(super) fn rebuild(&mut self, old: &Frame, frame: &Frame, bench: &mut Bench<N>) {
        if self.table.is_empty() {
            return;
        }
        let mut table = std::mem::take(&mut self.spare);
        let mut keep = |row: RowId| {
            self.table.is_live(row, old).then(|| table.adopt(frame, (&mut self.table, old), row))
        };
        match &mut self.index {
            Index::Plain => drop(keep(0)),
            Index::Hashed(rows) => rows.retain(|_, row| keep(*row).inspect(|&kept| *row = kept).is_some()),
            Index::Ordered(tree) => {
                let values =
                    tree.values().filter_map(|(value, row)| Some((value.clone(), keep(row)?))).collect();
                *tree = Tree::over(values, &mut table, frame, &mut bench.trends);
            }
            Index::Listed(list) => {
                let events = std::mem::take(list).events.into_iter();
                list.events =
                    events.filter_map(|((value, row), listed)| Some(((value, keep(row)?), listed))).collect();
            }
        }
        if table.is_empty() && self.operands.has_fault(frame) {
            table.push(frame);
        }
        self.spare = std::mem::replace(&mut self.table, table);
        self.spare.clear();
    }

    /// The numbers that it has storage for.
    pub(super) fn capacity(&self) -> usize {
        self.table.capacity() + self.spare.capacity()
    }

    /// Moves all trends to another store of the same kind.
    pub(super) fn pour(&mut self, into: &mut Self, frame: &Frame, bench: &mut Bench<N>) {
        if self.table.is_empty() {
            return;
        } else if into.table.is_empty() {
            return std::mem::swap(self, into);
        }
        into.operands.merge(std::mem::take(&mut self.operands));
        let mut carry = |value: &Value, row: RowId, listed: Option<Listed>| {
            bench.trends.clear(frame);
            self.table.gather(&[row], frame, &mut bench.trends);
            into.insert(value.clone(), || listed.unwrap_or_default(), &bench.trends, frame, &mut bench.rows);
        };
        match &mut self.index {
            Index::Plain => carry(&Value::Null, 0, None),
            Index::Hashed(rows) => rows.iter().for_each(|(value, &row)| carry(value, row, None)),
            Index::Ordered(tree) => tree.values().for_each(|(value, row)| carry(value, row, None)),
            Index::Listed(list) => {
                let events = std::mem::take(&mut list.events).into_iter();
                events.for_each(|((value, row), listed)| carry(&value, row, Some(listed)));
            }
        }
        self.clear();
    }
}
