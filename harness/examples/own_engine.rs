//! An engine of your own, inside the whole `trendagg` command line:
//!
//! ```sh
//! cargo run --release --example own_engine -- verify --engine prefixes
//! cargo run --release --example own_engine -- bench harness/examples/own_engine.toml
//! ```
//!
//! It counts the trends of flat patterns such as `A, B+, C`, with one count for each window and prefix.

use std::alloc::System;
use std::collections::BTreeMap;
use std::process::ExitCode;

use trendagg::engine::{Batch, Engine, Entry, Marker, Number, Registry, TypeId, Wide};
use trendagg::query::{Aggregate, Feature, Pattern, Query, Workload};
use trendagg::{Error, Exact, Metered, Numbers, Result, Row, Settings, Time};

const PREFIXES: Entry =
    Entry::new("prefixes", "COUNT(*) of flat patterns", build).drawn(0x8c564b, Marker::Plus);

/// Lets `bench` measure the heap.
#[global_allocator]
static ALLOCATOR: Metered<System> = Metered(System);

fn main() -> ExitCode {
    trendagg::main(&Registry::default().with(PREFIXES))
}

fn build(workload: &Workload, settings: &Settings) -> Result<Box<dyn Engine>> {
    workload.require_only(&[Feature::Kleene])?;
    for query in &workload.queries {
        let filtered = query.variables.iter().any(|variable| !variable.conditions.is_empty());
        if filtered || !query.equivalence.is_empty() || !query.group_by.is_empty() {
            return Err(Error::declined(query.id, "WHERE or GROUP-BY"));
        } else if query.aggregates.iter().any(|aggregate| *aggregate != Aggregate::Trends) {
            return Err(Error::declined(query.id, "an aggregate other than COUNT(*)"));
        }
    }
    Ok(match settings.numbers {
        Numbers::Exact => Box::new(Prefixes::<Exact>(workload.queries.iter().map(Counts::new).collect())),
        Numbers::Float => Box::new(Prefixes::<Wide>(workload.queries.iter().map(Counts::new).collect())),
    })
}

struct Prefixes<N>(Vec<Counts<N>>);

struct Counts<N> {
    query: Query,
    /// Each step's type, and whether it repeats.
    steps: Vec<(TypeId, bool)>,
    /// For each open window, the number of trends of the first 0, 1, 2 ... steps.
    windows: BTreeMap<i64, Vec<N>>,
}

impl<N: Number> Counts<N> {
    fn new(query: &Query) -> Self {
        let step = |step: &Pattern| {
            (query.variables[step.variables()[0]].event_type, matches!(step, Pattern::Repeat { .. }))
        };
        Self {
            query: query.clone(),
            steps: query.pattern.steps().iter().map(step).collect(),
            windows: BTreeMap::new(),
        }
    }

    /// Takes all events of one time. They extend only the trends that were there before.
    fn instant(&mut self, time: Time, types: &[TypeId]) {
        for window in self.query.windows.holding(time) {
            let counts = self
                .windows
                .entry(window)
                .or_insert_with(|| [vec![N::ONE], vec![N::ZERO; self.steps.len()]].concat());
            for (step, &(event_type, repeats)) in self.steps.iter().enumerate().rev() {
                let mut extended = counts[step].clone();
                if repeats {
                    extended.add(&counts[step + 1]);
                }
                types
                    .iter()
                    .filter(|&&seen| seen == event_type)
                    .for_each(|_| counts[step + 1].add(&extended));
            }
        }
    }

    fn close(&mut self, until: i128, out: &mut Vec<Row>) {
        while let Some(first) = self.windows.first_entry()
            && let window = self.query.windows.window(*first.key())
            && window.end <= until
        {
            if let Some(count) = first.remove().pop().filter(|count| !count.is_zero()) {
                let cells = vec![Some(count.into()); self.query.aggregates.len()].into();
                out.push(Row { query: self.query.id, window, group: Vec::new(), cells });
            }
        }
    }
}

impl<N: Number> Engine for Prefixes<N> {
    fn push(&mut self, batch: &Batch, _: &mut Vec<Row>) -> Result<()> {
        for tied in batch.instants() {
            self.0
                .iter_mut()
                .for_each(|counts| counts.instant(batch.times[tied.start], &batch.types[tied.clone()]));
        }
        Ok(())
    }

    fn advance(&mut self, watermark: Time, out: &mut Vec<Row>) -> Result<()> {
        self.0.iter_mut().for_each(|counts| counts.close(watermark.into(), out));
        Ok(())
    }

    fn finish(&mut self, out: &mut Vec<Row>) -> Result<()> {
        self.0.iter_mut().for_each(|counts| counts.close(i128::MAX, out));
        Ok(())
    }
}

#[test]
fn it_agrees_with_the_oracle() {
    let answered =
        trendagg::verify(&PREFIXES, 0..400).unwrap_or_else(|disagreement| panic!("{disagreement}"));
    assert!(answered > 0);
}
