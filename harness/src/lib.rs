//! Event trend aggregation: counts, sums and extremes over all matches of a pattern, without listing them.

mod auto;
mod commands;
mod driver;
mod failure;
mod output;
mod queries;
mod registry;
mod verify;

pub use commands::main;
pub use registry::{Entry, Registry};
pub use trendagg_figures::Marker;
pub use verify::verify;
