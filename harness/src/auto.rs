//! `auto`: each query goes to the first of `transfer` and `greta` that answers it. Neither is exponential.

use trendagg_core::{Engine, Error, Result, Settings};
use trendagg_plumbing::side_by_side;
use trendagg_query::{Query, Workload};

use crate::registry::Build;

/// The candidates, fastest first.
const CANDIDATES: &[(&str, Build)] =
    &[("transfer", trendagg_transfer::build), ("greta", trendagg_greta::build)];

/// The engine that takes one query.
#[derive(Clone, Debug)]
pub(crate) struct Choice {
    pub engine: &'static str,
    /// The faster engines that do not, each with its reason.
    pub passed_over: Vec<(&'static str, Error)>,
}

/// Chooses for one query of `workload`. The error is the last candidate's.
pub(crate) fn choose(workload: &Workload, query: &Query, settings: &Settings) -> Result<Choice> {
    let alone = Workload { queries: vec![query.clone()], layout: workload.layout.clone() };
    let mut passed_over = Vec::new();
    for &(engine, build) in CANDIDATES {
        match build(&alone, settings) {
            Ok(_) => return Ok(Choice { engine, passed_over }),
            Err(reason) => passed_over.push((engine, reason)),
        }
    }
    Err(passed_over.pop().map_or_else(|| Error::declined(query.id, "an engine"), |(_, reason)| reason))
}

pub(crate) fn build(workload: &Workload, settings: &Settings) -> Result<Box<dyn Engine>> {
    if let Some(Ok(fastest)) = CANDIDATES.first().map(|(_, build)| build(workload, settings)) {
        return Ok(fastest);
    }
    let choices = workload.queries.iter().map(|query| choose(workload, query, settings));
    let choices = choices.collect::<Result<Vec<_>>>()?;
    let mut engines = Vec::new();
    for &(name, build) in CANDIDATES {
        let taken = workload.queries.iter().zip(&choices).filter(|(_, choice)| choice.engine == name);
        let queries: Vec<_> = taken.map(|(query, _)| query.clone()).collect();
        if !queries.is_empty() {
            engines.push(build(&Workload { queries, layout: workload.layout.clone() }, settings)?);
        }
    }
    Ok(side_by_side(engines))
}
