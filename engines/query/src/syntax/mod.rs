//! Text becomes a tree that still has its names, each with the place where it stands.

mod condition;
mod cursor;
mod lexer;
mod query;

use std::ops::Range;

use trendagg_core::{Arithmetic, Diagnostic, Duration, Value};

pub(crate) use lexer::{is_plain_name, without_spaces};
pub(crate) use query::parse;

use crate::{Comparison, Semantics, Statistic};

/// Some bytes of the text.
pub(crate) type Place = Range<usize>;

pub(crate) type Parsed<T> = Result<T, Diagnostic>;

/// A name, without any quotes.
#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub(crate) text: String,
    pub(crate) place: Place,
}

#[derive(Debug)]
pub(crate) struct Query {
    pub(crate) name: Option<Name>,
    pub(crate) place: Place,
    pub(crate) items: Vec<Item>,
    pub(crate) pattern: Pattern,
    pub(crate) pattern_place: Place,
    pub(crate) semantics: Semantics,
    pub(crate) condition: Option<Term>,
    pub(crate) group_by: Vec<Attribute>,
    pub(crate) span: Option<Duration>,
    pub(crate) windows: trendagg_core::Windows,
}

#[derive(Debug)]
pub(crate) struct Item {
    pub(crate) kind: ItemKind,
    pub(crate) place: Place,
    pub(crate) alias: Option<Name>,
}

#[derive(Debug)]
pub(crate) enum ItemKind {
    Attribute(Attribute),
    Trends,
    Events(Name),
    Distinct(Name),
    Of(Statistic, Term),
}

/// `district` or `T.district`.
#[derive(Debug)]
pub(crate) struct Attribute {
    pub(crate) variable: Option<Name>,
    pub(crate) column: Name,
    pub(crate) place: Place,
}

#[derive(Debug)]
pub(crate) enum Pattern {
    Event { event_type: Name, variable: Option<Name> },
    Sequence(Vec<Pattern>),
    Alternatives(Vec<Pattern>),
    Repeat { body: Box<Pattern>, min: u32, max: Option<u32> },
    Not(Box<Pattern>, Place),
}

/// A condition or a value; the checker tells them apart.
#[derive(Debug)]
pub(crate) struct Term {
    pub(crate) kind: TermKind,
    pub(crate) place: Place,
    /// The levels of the tree, bounded so that no walk over it can overflow the stack.
    height: usize,
}

#[derive(Debug)]
pub(crate) enum TermKind {
    Constant(Value),
    Duration(Duration),
    /// An unquoted constant that is no number.
    Word(String),
    Attribute(Box<Reference>),
    Equivalence(Vec<Name>),
    Minus(Box<Term>),
    Arithmetic(Arithmetic, Box<Term>, Box<Term>),
    Compare(Comparison, Box<Term>, Box<Term>),
    In(Box<Term>, Vec<Term>),
    IsNull(Box<Term>),
    Not(Box<Term>),
    All(Vec<Term>),
    Any(Vec<Term>),
}

/// `T.speed`, `NEXT(T).speed` or `PREV(T).speed`.
#[derive(Debug)]
pub(crate) struct Reference {
    pub(crate) shift: Shift,
    pub(crate) variable: Name,
    pub(crate) column: Name,
}

/// Ordered as the events are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Shift {
    Previous,
    None,
    Next,
}

impl TermKind {
    pub(crate) fn operands(&self) -> Vec<&Term> {
        match self {
            Self::Constant(_)
            | Self::Duration(_)
            | Self::Word(_)
            | Self::Attribute(_)
            | Self::Equivalence(_) => Vec::new(),
            Self::Minus(a) | Self::IsNull(a) | Self::Not(a) => vec![a],
            Self::Arithmetic(_, a, b) | Self::Compare(_, a, b) => vec![a, b],
            Self::In(item, list) => [&**item].into_iter().chain(list).collect(),
            Self::All(parts) | Self::Any(parts) => parts.iter().collect(),
        }
    }
}

/// The candidate that `word` is most likely a misspelling of.
pub(crate) fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let tolerance = (word.chars().count() / 3).min(3);
    let similar_length =
        |candidate: &&str| candidate.len() < 100 && candidate.len().abs_diff(word.len()) <= 6;
    (candidates.into_iter().filter(similar_length))
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// A piece of a query for a message: on one line, and short.
pub(crate) fn excerpt(text: &str) -> String {
    const SHOWN: usize = 60;
    let shown = text[..text.floor_char_boundary(SHOWN)].replace(char::is_control, " ");
    if text.len() > SHOWN { shown + "..." } else { shown }
}
