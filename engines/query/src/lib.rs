//! The trend query language: text becomes checked [`Query`]s, and a query's pattern becomes a [`Template`].

mod expr;
mod model;
mod template;

pub use expr::{Comparison, Expr, Side};
pub use model::{
    Aggregate, GroupKey, Link, Output, Pattern, Query, Semantics, Source, Statistic, Unit, VarId, Variable,
    Workload,
};
pub use template::{NegationId, Place, PlaceId, Template, Way};
