//! Queries with a condition between neighbours, such as `S.price < NEXT(S).price`.
//!
//! Partial trends wait in *slots*, as in the linear machine, but a slot that a condition reads is an index from the
//! last event's side of the comparison to a summary. An event asks the index for all that it can extend, in one
//! range query, and never visits its predecessors.
//!
//! Each summary has one *lane* for each origin: the trends that began between the same two window starts, or at the
//! same instant under `SPAN`. So overlapping windows share one index, and a window's answer is a sum over lanes.

mod link;
mod list;
mod operands;
mod origins;
mod plan;
mod store;
mod sums;
mod table;
mod track;
mod tree;

use trendagg_core::{Counters, Engine, Exact, Layout, Limits, Numbers, Result, Settings, Wide};
use trendagg_plumbing::Summary;
use trendagg_plumbing::driver::{Algorithm, Instant, drive, sharing_sets};
use trendagg_query::{Feature, Query, Semantics, Workload};

use self::plan::Plan;
use self::store::Bench;
use self::sums::Summand;
use self::track::{Bound, Scratch, Track};

/// An engine for these queries, each of which has a condition between neighbours.
pub(crate) fn build(workload: &Workload, settings: &Settings) -> Result<Box<dyn Engine>> {
    let mut supported = Feature::ALL.to_vec();
    supported.retain(|feature| !matches!(feature, Feature::Pair | Feature::PairOfMany));
    workload.require_only(&supported)?;
    let (sets, layout, limits) = (sharing_sets(workload), &workload.layout, &settings.limits);
    match settings.numbers {
        Numbers::Exact => {
            drive(workload, settings, sets, |queries| Machine::<Exact>::new(queries, layout, limits))
        }
        Numbers::Float => {
            drive(workload, settings, sets, |queries| Machine::<Wide>::new(queries, layout, limits))
        }
    }
}

struct Machine<N> {
    plans: Vec<Plan>,
    /// The queries for which even an event that binds nothing matters.
    contiguous: Vec<usize>,
    bound: Vec<Bound>,
    scratch: Scratch<N>,
}

impl<N: Summand> Machine<N> {
    fn new(queries: &[Query], layout: &Layout, limits: &Limits) -> Result<Self> {
        let contiguous =
            (0..queries.len()).filter(|&query| queries[query].semantics == Semantics::Contiguous);
        Ok(Self {
            plans: queries.iter().map(|query| Plan::of(query, layout, limits)).collect::<Result<_>>()?,
            contiguous: contiguous.collect(),
            bound: Vec::new(),
            scratch: Scratch::default(),
        })
    }
}

impl<N: Summand> Algorithm for Machine<N> {
    type Number = N;
    /// A track for each query that has something to remember; empty while none has.
    type State = Vec<Option<Box<Track<N>>>>;

    fn open(&mut self) -> Self::State {
        Vec::new()
    }

    fn instant(&mut self, tracks: &mut Self::State, instant: &Instant<'_>) -> Result<()> {
        let is_tracked = |query: usize| tracks.get(query).is_some_and(Option::is_some);
        self.bound.clear();
        for (event, source) in instant.events().enumerate() {
            let matters = source
                .bindings()
                .filter(|to| is_tracked(to.query) || self.plans[to.query].wakes[to.variable]);
            self.bound.extend(matters.map(|to| Bound { query: to.query, variable: to.variable, event }));
        }
        if instant.events().len() > 1 {
            self.bound.sort_by_key(|bound| bound.query);
        }
        for &query in &self.contiguous {
            if let Some(Some(track)) = tracks.get_mut(query)
                && self.bound.binary_search_by_key(&query, |bound| bound.query).is_err()
            {
                track.interrupt(&self.plans[query]);
            }
        }
        for bound in self.bound.chunk_by(|a, b| a.query == b.query) {
            let plan = &self.plans[bound[0].query];
            tracks.resize_with(self.plans.len(), || None);
            let track = tracks[bound[0].query].get_or_insert_with(|| Box::new(Track::new(plan)));
            track.take(plan, instant, bound, &mut self.scratch)?;
        }
        Ok(())
    }

    fn close(&mut self, tracks: &mut Self::State, query: usize, window: i64) -> Result<Summary<N>> {
        let mut total = Summary::zero(&self.plans[query].measures);
        if let Some(slot) = tracks.get_mut(query)
            && let Some(track) = slot
        {
            track.close(&self.plans[query], window, &mut total);
            slot.take_if(|track| track.is_idle());
        }
        Ok(total)
    }

    fn counters(&self) -> Counters {
        let Bench { lookups, scanned, .. } = self.scratch.bench;
        vec![("index_lookups", lookups), ("scanned_events", scanned)]
    }
}
