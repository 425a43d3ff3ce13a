//! The trend query language: text becomes checked [`Query`]s, and a query's pattern becomes a [`Template`].

mod automaton;
mod check;
mod eval;
mod expr;
mod feature;
mod model;
mod print;
mod syntax;
mod template;

pub use automaton::{Automaton, StateId};
pub use check::{check_syntax, compile};
pub use eval::{Event, InBatch, Kept};
pub use expr::{Comparison, Expr, Separated, Side};
pub use feature::Feature;
pub use model::{
    Aggregate, GroupKey, Link, Output, Pattern, Query, Semantics, Source, Statistic, Unit, VarId, Variable,
    Workload,
};
pub use print::Printer;
pub use template::{NegationId, Place, PlaceId, Template, Way};
