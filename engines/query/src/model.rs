//! Checked queries: every name is resolved, and every condition is sorted into its kind.

use std::ops::Range;

use trendagg_core::{ColumnId, Duration, Layout, TypeId, Windows};

use crate::Expr;

/// A place in [`Query::variables`].
pub type VarId = usize;

/// Queries that are answered together, over batches of one layout.
#[derive(Clone, Debug, Default)]
pub struct Workload {
    /// The queries. An engine may be given only some of a file's, so rows carry [`Query::id`].
    pub queries: Vec<Query>,
    /// The types and attributes that batches carry.
    pub layout: Layout,
}

/// One checked query.
#[derive(Clone, Debug)]
pub struct Query {
    /// Its place in its file, from 0.
    pub id: usize,
    /// Its name, given or made up.
    pub name: String,
    /// Its bytes in the file's text.
    pub place: Range<usize>,
    /// The variables, those under `NOT` included.
    pub variables: Vec<Variable>,
    /// The pattern.
    pub pattern: Pattern,
    /// What may be skipped between neighbours.
    pub semantics: Semantics,
    /// The equivalence attributes, sorted and distinct. An event with a null in one takes no part.
    pub equivalence: Vec<ColumnId>,
    /// The grouping attributes, in the order of a row's group.
    pub group_by: Vec<GroupKey>,
    /// The conditions between neighbours.
    pub neighbours: Vec<Link>,
    /// The conditions between all pairs of two variables' events.
    pub pairs: Vec<Link>,
    /// The deadline.
    pub span: Option<Duration>,
    /// The windows.
    pub windows: Windows,
    /// The aggregates, in the order of a row's cells.
    pub aggregates: Vec<Aggregate>,
    /// The keys of a written row after the window's bounds, in order.
    pub outputs: Vec<Output>,
}

impl Query {
    /// The one variable that its qualified grouping attributes name, as `T` in `GROUP-BY T.district`.
    pub fn qualified_variable(&self) -> Option<VarId> {
        self.group_by.iter().find_map(|key| key.variable)
    }
}

/// A name for the events of one type that pass some conditions.
#[derive(Clone, Debug)]
pub struct Variable {
    /// The name, as first spelled.
    pub name: String,
    /// The type.
    pub event_type: TypeId,
    /// Its own conditions, over [`Side::Earlier`](crate::Side::Earlier), to be tried in order until one fails.
    pub conditions: Vec<Expr>,
}

/// A regular expression over variables, with gaps that must be clear.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Pattern {
    /// One event.
    Event(VarId),
    /// Two or more steps, one after another. Sequences directly inside a sequence are flattened.
    Sequence(Vec<Pattern>),
    /// Any one of two or more patterns.
    Alternatives(Vec<Pattern>),
    /// `+`, `*`, `?` or a count.
    Repeat {
        /// What is repeated.
        body: Box<Pattern>,
        /// The fewest times.
        min: u32,
        /// The most times, if there is a bound.
        max: Option<u32>,
    },
    /// A gap that holds no trend of this pattern.
    Not(Box<Pattern>),
}

/// What may lie between two neighbours of a trend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Semantics {
    /// Anything.
    Any,
    /// No event that could have extended the trend.
    Next,
    /// No event of the partition.
    Contiguous,
}

/// A condition on two events.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    /// The variable that [`Side::Earlier`](crate::Side::Earlier) reads. In a pair condition it is the one that
    /// stands first in the pattern, though a repeated group can put its events later.
    pub earlier: VarId,
    /// The variable that [`Side::Later`](crate::Side::Later) reads.
    pub later: VarId,
    /// What must be true.
    pub condition: Expr,
}

/// One attribute of `GROUP-BY`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GroupKey {
    /// The attribute.
    pub column: ColumnId,
    /// The variable that qualifies it; a bare attribute partitions all events.
    pub variable: Option<VarId>,
}

/// One aggregate of `RETURN`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Aggregate {
    /// `COUNT(*)`
    Trends,
    /// `COUNT(T)`
    Events(VarId),
    /// `COUNT(DISTINCT attribute)`, for an equivalence attribute.
    Distinct(ColumnId),
    /// A statistic of an expression over one variable's events, which are its `Side::Earlier`.
    Of(Statistic, VarId, Expr),
}

/// The aggregates that read a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Statistic {
    /// `SUM`
    Sum,
    /// `AVG`
    Average,
    /// `MIN`
    Least,
    /// `MAX`
    Greatest,
}

/// One key of a written row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    /// The alias, or the item as typed without spaces.
    pub key: String,
    /// Where its value is in a row.
    pub source: Source,
    /// How to print the value.
    pub unit: Unit,
}

/// A place in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// In the group.
    Group(usize),
    /// Among the cells.
    Cell(usize),
}

/// What a number stands for. Engines see instants and durations as nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Itself.
    Plain,
    /// A point in time.
    Instant,
    /// A length of time.
    Duration,
}

impl Semantics {
    pub(crate) const ALL: [Self; 3] = [Self::Any, Self::Next, Self::Contiguous];

    /// The word after `SEMANTICS`.
    pub fn keyword(self) -> &'static str {
        ["any", "next", "contiguous"][self as usize]
    }
}

impl Statistic {
    pub(crate) const ALL: [Self; 4] = [Self::Sum, Self::Average, Self::Least, Self::Greatest];

    /// The aggregate's name in a query.
    pub fn keyword(self) -> &'static str {
        ["SUM", "AVG", "MIN", "MAX"][self as usize]
    }
}
