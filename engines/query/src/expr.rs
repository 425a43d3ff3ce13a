//! Conditions and arithmetic over one event or two.

use trendagg_core::{Arithmetic, ColumnId, Value};

/// Which of two events an attribute is read from. An expression over one event reads `Earlier`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The first, or only, event.
    Earlier,
    /// The second event.
    Later,
}

/// The six comparisons.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    /// `=`
    Equal,
    /// `!=`
    Unequal,
    /// `<`
    Less,
    /// `<=`
    AtMost,
    /// `>`
    Greater,
    /// `>=`
    AtLeast,
}

/// A checked expression. It names no variable, so equal conditions of different queries compare equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    /// A constant. A duration is its nanoseconds.
    Constant(Value),
    /// An attribute of an event.
    Attribute(Side, ColumnId),
    /// `+ - * /`
    Arithmetic(Arithmetic, Box<Expr>, Box<Expr>),
    /// A comparison.
    Compare(Comparison, Box<Expr>, Box<Expr>),
    /// `IN (...)`
    In(Box<Expr>, Vec<Expr>),
    /// `IS NULL`
    IsNull(Box<Expr>),
    /// `NOT`
    Not(Box<Expr>),
    /// `AND`, from left to right until one is false.
    All(Vec<Expr>),
    /// `OR`, from left to right until one is true.
    Any(Vec<Expr>),
}
