//! The workloads of the Bulk FiBA paper, for any structure and aggregation chosen by name.
//!
//! [`Rounds`] is the synthetic stream, and [`Replay`] plays given timestamps. Both are built ready to time, run
//! with no dynamic call inside the loop, and can check their own answers.
//!
//! ```
//! use trendagg_windows::experiments::{Rounds, Shape};
//!
//! let shape = Shape { window: 1000, bulk: 16, distance: 100, single_inserts: false };
//! let mut rounds = Rounds::new("bulk-fiba".parse()?, "geomean".parse()?, shape)?;
//! rounds.run(50);
//! rounds.check()?;
//! # Ok::<(), trendagg_windows::experiments::ExperimentError>(())
//! ```

mod choice;
mod replay;
mod rounds;

use std::fmt;
use std::time::Instant;

pub use self::choice::{Algorithm, Operator};
pub use self::replay::{Replay, Sizes};
pub use self::rounds::{Rounds, Shape};

/// The part of a step whose latency is sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Evicting all that the step evicts.
    Evict,
    /// Lifting and inserting all that the step inserts.
    Insert,
    /// Querying and lowering.
    Query,
    /// All three.
    Step,
}

/// Why an experiment did not run, or is not to be believed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ExperimentError {
    /// A name or a size makes no sense.
    Invalid(String),
    /// The structure needs its items in order, and the workload has late ones.
    Declined(Algorithm),
    /// The window or its answers are not what the workload implies.
    Wrong(String),
}

impl fmt::Display for ExperimentError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(message) | Self::Wrong(message) => f.write_str(message),
            Self::Declined(algorithm) => write!(f, "{algorithm} takes no late items; bulk-fiba does"),
        }
    }
}

impl std::error::Error for ExperimentError {}

/// Times one kind of operation, in nanoseconds. The time of reading the clock once is part of each sample.
struct Stopwatch {
    operation: Operation,
    samples: Vec<u64>,
}

impl Stopwatch {
    fn new(operation: Operation, steps: usize) -> Self {
        // Written once now, so that no page fault falls between two samples.
        let mut samples = vec![u64::MAX; steps];
        samples.clear();
        Self { operation, samples }
    }
}

/// Runs each operation of a step. The loops are generic over this, so that an untimed loop pays nothing.
trait Observer {
    fn observe(&mut self, operation: Operation, work: impl FnOnce(&mut Self));
}

impl Observer for () {
    #[inline(always)]
    fn observe(&mut self, _: Operation, work: impl FnOnce(&mut Self)) {
        work(self);
    }
}

impl Observer for Stopwatch {
    #[inline(always)]
    fn observe(&mut self, operation: Operation, work: impl FnOnce(&mut Self)) {
        let start = (operation == self.operation).then(Instant::now);
        work(self);
        self.samples.extend(start.map(|start| start.elapsed().as_nanos() as u64));
    }
}

/// Compares with a tolerance, as a sum of logarithms depends on its grouping.
fn expect_close(what: &str, found: f64, expected: f64) -> Result<(), ExperimentError> {
    if (found - expected).abs() <= 1e-8 * expected.abs() {
        Ok(())
    } else {
        Err(ExperimentError::Wrong(format!("{what} is {found}, and should be {expected}")))
    }
}
