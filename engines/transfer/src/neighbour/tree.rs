//! A B-tree over values, in which each entry has a row with the sum of all trends below it.
//!
//! The trends on one side of a value are then a few rows a level, and adding trends touches one row a level. Nothing
//! is ever taken away: a split adds its halves up afresh, and old values go when their store is built anew.

use std::cmp::Ordering;

use smallvec::SmallVec;
use trendagg_core::Value;
use trendagg_query::Comparison;

use super::sums::Summand;
use super::table::{Frame, RowId, Table, Trends};

/// A wider node means fewer rows to add to, and more to read.
const WIDTH: usize = 8;

#[derive(Clone, Copy, Debug)]
struct Entry {
    /// The nearest double to its least value, which nearly always settles a comparison. Infinite for a text.
    nearest: f64,
    /// The place of that value in [`Tree::values`].
    value: u32,
    row: RowId,
    /// Its node, unless it is in a leaf.
    child: u32,
}

type Node = SmallVec<[Entry; WIDTH]>;

#[derive(Clone, Debug, Default)]
pub(super) struct Tree {
    /// The root is the first.
    nodes: Vec<Node>,
    /// The levels above the leaves.
    height: usize,
    values: Vec<Value>,
}

/// A value that is looked for.
#[derive(Clone, Copy)]
struct Sought<'a>(f64, &'a Value);

impl<'a> Sought<'a> {
    #[inline]
    fn new(value: &'a Value) -> Self {
        Self(value.to_f64().unwrap_or(f64::INFINITY), value)
    }
}

impl Tree {
    pub(super) fn clear(&mut self) {
        self.nodes.clear();
        self.values.clear();
        self.height = 0;
    }

    /// Each value with the row of its own trends, in rising order.
    pub(super) fn values(&self) -> impl Iterator<Item = (&Value, RowId)> {
        let mut level: Vec<&Node> = self.nodes.first().into_iter().collect();
        for _ in 0..self.height {
            level = level.into_iter().flatten().map(|entry| &self.nodes[entry.child as usize]).collect();
        }
        level.into_iter().flatten().map(|entry| (&self.values[entry.value as usize], entry.row))
    }

    /// The tree over rising values whose rows are in `table`, built from the leaves up.
    pub(super) fn over<N: Summand>(
        values: Vec<(Value, RowId)>,
        table: &mut Table<N>,
        frame: &Frame,
        sum: &mut Trends<N>,
    ) -> Self {
        let leaf = |(value, (own, row)): (u32, &(Value, RowId))| Entry {
            nearest: Sought::new(own).0,
            value,
            row: *row,
            child: 0,
        };
        let mut level: Vec<Entry> = (0..).zip(&values).map(leaf).collect();
        let mut tree = Self {
            nodes: vec![Node::new()],
            height: 0,
            values: values.into_iter().map(|own| own.0).collect(),
        };
        while level.len() > WIDTH {
            let parent = |entries: &[Entry]| {
                let parent = Entry { row: table.push(frame), child: tree.nodes.len() as u32, ..entries[0] };
                tree.nodes.push(Node::from_slice(entries));
                tree.add_up(parent, table, frame, sum);
                parent
            };
            level = level.chunks(WIDTH * 3 / 4).map(parent).collect();
            tree.height += 1;
        }
        tree.nodes[0] = Node::from_slice(&level);
        tree
    }

    /// Appends rows that together hold the trends of each value `v` with `v comparison value`.
    #[inline]
    pub(super) fn select(&self, comparison: Comparison, value: &Value, rows: &mut Vec<RowId>) {
        let (sought, Some(mut node)) = (Sought::new(value), self.nodes.first()) else { return };
        let (takes_below, takes_above) =
            (comparison.accepts(Ordering::Less), comparison.accepts(Ordering::Greater));
        let mut take = |entries: &[Entry], wanted: bool| {
            if wanted {
                rows.extend(entries.iter().map(|entry| entry.row));
            }
        };
        for _ in 0..self.height {
            let place = self.branch(node, sought);
            take(&node[..place], takes_below);
            take(&node[place + 1..], takes_above);
            node = &self.nodes[node[place].child as usize];
        }
        let (below, equal) = self.rank(node, sought);
        let above = below + usize::from(equal);
        take(&node[..below], takes_below);
        take(&node[below..above], comparison.accepts(Ordering::Equal));
        take(&node[above..], takes_above);
    }

    /// Appends the rows that trends with this value must be added to, and makes those that are missing.
    #[inline]
    pub(super) fn path<N: Summand>(
        &mut self,
        value: &Value,
        table: &mut Table<N>,
        frame: &Frame,
        rows: &mut Vec<RowId>,
    ) {
        match self.nodes.first() {
            None => self.nodes.push(Node::new()),
            Some(root) if root.len() == WIDTH => self.grow(table, frame),
            Some(_) => {}
        }
        let (sought, mut node) = (Sought::new(value), 0);
        for _ in 0..self.height {
            let mut place = self.branch(&self.nodes[node], sought);
            if self.nodes[self.nodes[node][place].child as usize].len() == WIDTH {
                self.split(node, place, table, frame);
                place = self.branch(&self.nodes[node], sought);
            }
            let entry = self.nodes[node][place];
            rows.push(entry.row);
            node = entry.child as usize;
        }
        let (place, is_known) = self.rank(&self.nodes[node], sought);
        if !is_known {
            let entry = Entry {
                nearest: sought.0,
                value: self.values.len() as u32,
                row: table.push(frame),
                child: 0,
            };
            self.values.push(value.clone());
            self.nodes[node].insert(place, entry);
        }
        rows.push(self.nodes[node][place].row);
    }

    /// The entry of an inner node under which a value belongs. The first takes all that is below the second.
    #[inline(always)]
    fn branch(&self, node: &[Entry], sought: Sought<'_>) -> usize {
        let (below, equal) = self.rank(&node[1..], sought);
        below + usize::from(equal)
    }

    /// How many entries are below a value, and whether the next one equals it.
    #[inline(always)]
    fn rank(&self, entries: &[Entry], Sought(nearest, value): Sought<'_>) -> (usize, bool) {
        let mut below = entries.iter().filter(|entry| entry.nearest < nearest).count();
        while let Some(entry) = entries.get(below).filter(|entry| entry.nearest == nearest) {
            match self.values[entry.value as usize].cmp(value) {
                Ordering::Less => below += 1,
                order => return (below, order.is_eq()),
            }
        }
        (below, false)
    }

    /// Moves a full root one level down.
    fn grow<N: Summand>(&mut self, table: &mut Table<N>, frame: &Frame) {
        let only = Entry { row: table.push(frame), child: self.nodes.len() as u32, ..self.nodes[0][0] };
        let old = std::mem::replace(&mut self.nodes[0], Node::from_slice(&[only]));
        self.nodes.push(old);
        self.height += 1;
    }

    fn split<N: Summand>(&mut self, parent: usize, place: usize, table: &mut Table<N>, frame: &Frame) {
        let lower = self.nodes[parent][place];
        let moved: Node = self.nodes[lower.child as usize].drain(WIDTH / 2..).collect();
        let upper = Entry { row: table.push(frame), child: self.nodes.len() as u32, ..moved[0] };
        self.nodes.push(moved);
        self.nodes[parent].insert(place + 1, upper);
        table.wipe(lower.row, frame);
        let mut sum = Trends::default();
        [lower, upper].into_iter().for_each(|half| self.add_up(half, table, frame, &mut sum));
    }

    /// Fills an entry's empty row from its node.
    fn add_up<N: Summand>(&self, entry: Entry, table: &mut Table<N>, frame: &Frame, sum: &mut Trends<N>) {
        let rows: SmallVec<[RowId; WIDTH]> =
            self.nodes[entry.child as usize].iter().map(|entry| entry.row).collect();
        sum.clear(frame);
        table.gather(&rows, frame, sum);
        table.spread(&[entry.row], frame, sum);
    }
}
