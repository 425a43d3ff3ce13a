//! Conditions and arithmetic over one event or two.

use std::cmp::Ordering;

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

/// A condition of the form `earlier comparison later`, where each operand reads only its own event.
///
/// An engine can work each operand out once per event, with [`Expr::value`], and index it. A null on either side
/// fails. To order a text against a number is an error, which [`Separated::unordered`] words.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Separated {
    /// The operand that reads the earlier event.
    pub earlier: Expr,
    /// How the two must compare.
    pub comparison: Comparison,
    /// The operand that reads the later event.
    pub later: Expr,
}

impl Comparison {
    pub(crate) const ALL: [Self; 6] =
        [Self::Equal, Self::Unequal, Self::Less, Self::AtMost, Self::Greater, Self::AtLeast];

    pub(crate) fn sign(self) -> &'static str {
        ["=", "!=", "<", "<=", ">", ">="][self as usize]
    }

    /// Whether two values that stand in this order pass.
    #[inline]
    pub fn accepts(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::Unequal => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        }
    }

    /// Whether it needs an order, and so cannot take a number and a text.
    #[inline]
    pub fn orders(self) -> bool {
        !matches!(self, Self::Equal | Self::Unequal)
    }

    /// The comparison that says the same of swapped operands.
    pub fn flipped(self) -> Self {
        match self {
            Self::Equal | Self::Unequal => self,
            Self::Less => Self::Greater,
            Self::AtMost => Self::AtLeast,
            Self::Greater => Self::Less,
            Self::AtLeast => Self::AtMost,
        }
    }
}

impl Expr {
    /// The attributes that it reads, from left to right.
    pub fn attributes(&self) -> Vec<(Side, ColumnId)> {
        match self {
            Self::Constant(_) => Vec::new(),
            Self::Attribute(side, column) => vec![(*side, *column)],
            Self::Arithmetic(_, a, b) | Self::Compare(_, a, b) => [a.attributes(), b.attributes()].concat(),
            Self::In(item, list) => [&**item].into_iter().chain(list).flat_map(Self::attributes).collect(),
            Self::IsNull(part) | Self::Not(part) => part.attributes(),
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::attributes).collect(),
        }
    }

    /// Splits a comparison between two events into one operand for each, where it is written so.
    ///
    /// No term is moved across the comparison: in doubles, `b - a > 1` and `b > a + 1` can differ.
    pub fn separated(&self) -> Option<Separated> {
        let Self::Compare(comparison, left, right) = self else { return None };
        let reads_only = |expr: &Self, side| expr.attributes().iter().all(|read| read.0 == side);
        [(left, *comparison, right), (right, comparison.flipped(), left)]
            .into_iter()
            .find(|(earlier, _, later)| reads_only(earlier, Side::Earlier) && reads_only(later, Side::Later))
            .map(|(earlier, comparison, later)| Separated {
                earlier: (**earlier).clone(),
                comparison,
                later: (**later).clone(),
            })
    }
}
