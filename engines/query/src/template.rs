//! A pattern as a graph: one place for each occurrence of a variable, with counts unrolled.

use crate::VarId;

/// A place in [`Template::places`].
pub type PlaceId = usize;

/// A place in [`Template::negations`].
pub type NegationId = usize;

/// The places of a pattern and the ways between them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Template {
    /// The ways of the empty trend. None of them stops.
    pub start: Vec<Way>,
    /// The places.
    pub places: Vec<Place>,
    /// The distinct patterns under `NOT`, over the same variables as the query.
    pub negations: Vec<Template>,
}

/// One occurrence of a variable.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// The variable.
    pub variable: VarId,
    /// How a trend can go on from here.
    pub ways: Vec<Way>,
}

/// One way on: to a place or to the trend's end, across a gap.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Way {
    /// The next place, or `None` to stop here.
    pub to: Option<PlaceId>,
    /// The negations of which the gap must hold no trend, sorted.
    pub guards: Vec<NegationId>,
}
