//! A given stream through a time window, in which n, m and d vary from item to item.

use super::choice::{Measured, Workload, prepare};
use super::{Algorithm, ExperimentError, Observer, Operation, Operator, Stopwatch, expect_close};
use crate::monoids::Sum;
use crate::{FibaTree, MinArity, Monoid, Window};

/// A window that holds the times in `(newest - duration, newest]`. Each step inserts one item, evicts in bulk
/// what has expired, and queries. An item that is older than the window on arrival is skipped.
pub struct Replay {
    player: Box<dyn Player>,
    steps: Vec<Step>,
    /// The steps before the first eviction, which have been played from the start.
    warm_up: usize,
    played: usize,
}

/// What one step of a [`Replay`] met. Items with equal times count as one entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    /// n, the entries in the window after the step.
    pub window: usize,
    /// m, the entries that it evicted.
    pub bulk: usize,
    /// d, the entries that were younger than its item.
    pub distance: usize,
}

#[derive(Clone, Copy)]
struct Step {
    time: i64,
    value: u32,
    /// The youngest time that has expired, or `None` if that would be before all times.
    expired: Option<i64>,
}

impl Replay {
    /// Plays `items`, which are times and values in order of arrival, until the window is about to evict.
    ///
    /// # Errors
    /// If the duration is not positive, or the structure needs order and an item is late.
    pub fn new(
        algorithm: Algorithm,
        operator: Operator,
        items: &[(i64, u32)],
        duration: i64,
    ) -> Result<Self, ExperimentError> {
        if duration <= 0 {
            return Err(ExperimentError::Invalid(format!("the duration must be positive, not {duration}")));
        }
        let mut newest = i64::MIN;
        let step = |&(time, value): &(i64, u32)| {
            newest = newest.max(time);
            Step { time, value, expired: newest.checked_sub(duration) }
        };
        let steps: Vec<_> = items.iter().map(step).filter(|step| Some(step.time) > step.expired).collect();
        if !algorithm.takes_late_items() && !steps.is_sorted_by_key(|step| step.time) {
            return Err(ExperimentError::Declined(algorithm));
        }
        let mut oldest = i64::MAX;
        let evicts_nothing = |step: &&Step| {
            oldest = oldest.min(step.time);
            Some(oldest) > step.expired
        };
        let warm_up = steps.iter().take_while(evicts_nothing).count();
        let mut player = prepare(WarmUp(warm_up), algorithm, operator);
        player.run(&steps[..warm_up]);
        Ok(Self { player, steps, warm_up, played: warm_up })
    }

    /// The number of steps still to play.
    pub fn remaining(&self) -> usize {
        self.steps.len() - self.played
    }

    /// Plays the remaining steps.
    pub fn run(&mut self) {
        self.player.run(&self.steps[self.played..]);
        self.played = self.steps.len();
    }

    /// Plays the remaining steps, and returns the nanoseconds that one operation took in each.
    pub fn sample(&mut self, operation: Operation) -> Vec<u64> {
        let mut stopwatch = Stopwatch::new(operation, self.remaining());
        self.player.sample(&self.steps[self.played..], &mut stopwatch);
        self.played = self.steps.len();
        stopwatch.samples
    }

    /// The sum of all answers so far, which is the same for every structure, up to rounding.
    pub fn checksum(&self) -> f64 {
        self.player.checksum()
    }

    /// Checks the present answer against a fold of the items that should be in the window.
    ///
    /// # Errors
    /// [`ExperimentError::Wrong`], which means a bug in the structure.
    pub fn check(&self) -> Result<(), ExperimentError> {
        self.player.check(&self.steps[..self.played])
    }

    /// The sizes at each step from the first eviction on. They come from a run of their own.
    pub fn sizes(&self) -> Vec<Sizes> {
        let mut entries = FibaTree::new(&Sum, MinArity::suited_to::<u32>());
        let sizes = self.steps.iter().map(|step| {
            entries.insert_with(&Sum, step.time, 1, |_, _| ());
            let (before, distance) = (entries.len(), entries.range_query(&Sum, step.time..) as usize - 1);
            if let Some(expired) = step.expired {
                entries.bulk_evict(&Sum, expired);
            }
            Sizes { window: entries.len(), bulk: before - entries.len(), distance }
        });
        sizes.collect::<Vec<_>>().split_off(self.warm_up)
    }
}

trait Player {
    fn run(&mut self, steps: &[Step]);
    fn sample(&mut self, steps: &[Step], stopwatch: &mut Stopwatch);
    fn checksum(&self) -> f64;
    fn check(&self, played: &[Step]) -> Result<(), ExperimentError>;
}

/// The number of items before the first eviction, which is the best guess at the window's size.
struct WarmUp(usize);

impl Workload for WarmUp {
    type Prepared = Box<dyn Player>;

    fn capacity(&self) -> usize {
        self.0
    }

    fn prepare<W: Window<Time = i64, Monoid: Measured> + 'static>(self, window: W) -> Box<dyn Player> {
        Box::new(TimeWindow { window, checksum: 0.0 })
    }
}

struct TimeWindow<W> {
    window: W,
    checksum: f64,
}

impl<W: Window<Time = i64, Monoid: Measured>> TimeWindow<W> {
    #[inline(always)]
    fn step(&mut self, step: &Step, observer: &mut impl Observer) {
        observer.observe(Operation::Step, |observer| {
            observer.observe(Operation::Insert, |_| {
                let partial = self.window.monoid().partial_of(step.value);
                self.window.insert(step.time, partial).expect("late items were declined at the start");
            });
            observer.observe(Operation::Evict, |_| {
                if let Some(expired) = step.expired {
                    self.window.bulk_evict(expired);
                }
            });
            observer.observe(Operation::Query, |_| {
                self.checksum += self.window.monoid().answer(&self.window.query());
            });
        });
    }
}

impl<W: Window<Time = i64, Monoid: Measured>> Player for TimeWindow<W> {
    fn run(&mut self, steps: &[Step]) {
        steps.iter().for_each(|step| self.step(step, &mut ()));
    }

    fn sample(&mut self, steps: &[Step], stopwatch: &mut Stopwatch) {
        steps.iter().for_each(|step| self.step(step, stopwatch));
    }

    fn checksum(&self) -> f64 {
        self.checksum
    }

    fn check(&self, played: &[Step]) -> Result<(), ExperimentError> {
        let (monoid, expired) = (self.window.monoid(), played.last().and_then(|step| step.expired));
        let mut live: Vec<_> = played.iter().filter(|step| Some(step.time) > expired).collect();
        live.sort_by_key(|step| step.time);
        let mut product = monoid.identity();
        live.iter().for_each(|step| monoid.append(&mut product, &monoid.partial_of(step.value)));
        expect_close("the answer", monoid.answer(&self.window.query()), monoid.answer(&product))
    }
}
