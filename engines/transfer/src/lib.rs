//! Trend aggregation as linear algebra, in time linear in the events.
//!
//! The published engines visit an event's predecessors. This one keeps a summary for each state of the pattern, so an
//! instant is a small linear map, and a window is the product of its instants.

mod algebra;
mod linear;

use trendagg_core::{Engine, Result, Settings};
use trendagg_plumbing::side_by_side;
use trendagg_query::Workload;

/// Builds the `transfer` engine, or declines a query by name.
pub fn build(workload: &Workload, settings: &Settings) -> Result<Box<dyn Engine>> {
    let queries: Vec<_> = workload.queries.iter().collect();
    Ok(side_by_side(linear::stages(&queries, &workload.layout, settings)?))
}
