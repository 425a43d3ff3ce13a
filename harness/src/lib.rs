//! Event trend aggregation: counts, sums and extremes over all matches of a pattern, without listing them.

mod commands;
mod failure;
mod registry;

pub use commands::main;
pub use registry::{Entry, Marker, Registry};
