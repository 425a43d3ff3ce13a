//! The synthetic stream: consecutive times, with the value `1 + time % 101`.
//!
//! For a distance d, that many entries are *parked* in the far future, so that every insert lands just before them.

use std::ops::Range;

use super::choice::{Measured, Workload, prepare};
use super::{Algorithm, ExperimentError, Observer, Operation, Operator, Stopwatch, expect_close};
use crate::{PartialOf, Window};

const PERIOD: i64 = 101;
const PARKED_FROM: i64 = 1 << 62;

/// The sizes of a synthetic run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// n, the entries in the window.
    pub window: usize,
    /// m, the entries that a round evicts and inserts.
    pub bulk: usize,
    /// d, the entries that are younger than each insert.
    pub distance: usize,
    /// Whether to insert one at a time even where there is a native bulk insert.
    pub single_inserts: bool,
}

/// A full window, on which each round evicts the m oldest entries, inserts the next m, and queries.
pub struct Rounds(Box<dyn Stream>);

impl Rounds {
    /// The largest window.
    pub const MAX_WINDOW: usize = 1 << 30;

    /// Fills a window.
    ///
    /// # Errors
    /// Unless `1 ≤ m ≤ n - d` and n is within the limit, or if the structure needs order and d is not 0.
    pub fn new(algorithm: Algorithm, operator: Operator, mut shape: Shape) -> Result<Self, ExperimentError> {
        let Shape { window, bulk, distance, .. } = shape;
        if bulk == 0 || bulk > window.saturating_sub(distance) || window > Self::MAX_WINDOW {
            return Err(ExperimentError::Invalid(format!(
                "n = {window}, m = {bulk}, d = {distance}: m must be from 1 to n - d, and n at most {}",
                Self::MAX_WINDOW
            )));
        }
        if distance > 0 && !algorithm.takes_late_items() {
            return Err(ExperimentError::Declined(algorithm));
        }
        // A structure that would only loop over a batch is spared the making of it.
        shape.single_inserts |= bulk == 1 || !matches!(algorithm, Algorithm::BulkFiba(_));
        Ok(Self(prepare(shape, algorithm, operator)))
    }

    /// Runs more rounds.
    pub fn run(&mut self, rounds: usize) {
        self.0.run(rounds);
    }

    /// Runs more rounds, and returns the nanoseconds that one operation took in each.
    pub fn sample(&mut self, rounds: usize, operation: Operation) -> Vec<u64> {
        let mut stopwatch = Stopwatch::new(operation, rounds);
        self.0.sample(rounds, &mut stopwatch);
        stopwatch.samples
    }

    /// The sum of all answers so far.
    pub fn checksum(&self) -> f64 {
        self.0.checksum()
    }

    /// Checks the window's size and ends, and the checksum against one worked out from the stream's period.
    ///
    /// # Errors
    /// [`ExperimentError::Wrong`], which means a bug in the structure.
    pub fn check(&self) -> Result<(), ExperimentError> {
        self.0.check()
    }
}

pub(super) trait Stream {
    fn run(&mut self, rounds: usize);
    fn sample(&mut self, rounds: usize, stopwatch: &mut Stopwatch);
    fn checksum(&self) -> f64;
    fn check(&self) -> Result<(), ExperimentError>;
}

impl Workload for Shape {
    type Prepared = Box<dyn Stream>;

    fn capacity(&self) -> usize {
        self.window
    }

    fn prepare<W: Window<Time = i64, Monoid: Measured> + 'static>(self, window: W) -> Box<dyn Stream> {
        let moving = 0..(self.window - self.distance) as i64;
        let mut stream = Synthetic { window, shape: self, moving, batch: Vec::new(), checksum: 0.0 };
        stream.insert_singly(stream.parked());
        stream.insert_singly(stream.moving.clone());
        Box::new(stream)
    }
}

struct Synthetic<W: Window> {
    window: W,
    shape: Shape,
    /// The times in the window that are not parked.
    moving: Range<i64>,
    batch: Vec<(i64, PartialOf<W>)>,
    checksum: f64,
}

#[inline]
fn partial_at<M: Measured>(monoid: &M, time: i64) -> M::Partial {
    monoid.partial_of(1 + (time as u64 % PERIOD as u64) as u32)
}

impl<W: Window<Time = i64, Monoid: Measured>> Synthetic<W> {
    fn parked(&self) -> Range<i64> {
        PARKED_FROM..PARKED_FROM + self.shape.distance as i64
    }

    #[inline(always)]
    fn insert_singly(&mut self, times: Range<i64>) {
        for time in times {
            let partial = partial_at(self.window.monoid(), time);
            self.window.insert(time, partial).expect("a structure that needs order has no parked entries");
        }
    }

    fn insert_in_bulk(&mut self, times: Range<i64>) {
        let monoid = self.window.monoid();
        self.batch.extend(times.map(|time| (time, partial_at(monoid, time))));
        self.window.bulk_insert(&mut self.batch).expect("consecutive times are sorted");
    }

    #[inline(always)]
    fn round(&mut self, observer: &mut impl Observer) {
        let bulk = self.shape.bulk as i64;
        let arriving = self.moving.end..self.moving.end + bulk;
        self.moving = self.moving.start + bulk..arriving.end;
        observer.observe(Operation::Step, |observer| {
            observer.observe(Operation::Evict, |_| match bulk {
                1 => self.window.evict_oldest(),
                _ => self.window.bulk_evict(self.moving.start - 1),
            });
            observer.observe(Operation::Insert, |_| match self.shape.single_inserts {
                true => self.insert_singly(arriving),
                false => self.insert_in_bulk(arriving),
            });
            observer.observe(Operation::Query, |_| {
                self.checksum += self.window.monoid().answer(&self.window.query());
            });
        });
    }

    /// The answers repeat with the values, so one period of rounds gives the sum over all of them.
    fn expected_checksum(&self) -> f64 {
        let (monoid, bulk) = (self.window.monoid(), self.shape.bulk as i64);
        let (rounds, length) = (self.moving.start / bulk, self.moving.end - self.moving.start);
        let parked = product_of_times(monoid, self.parked());
        let answer_in = |round: i64| {
            let moving = product_of_times(monoid, round * bulk..round * bulk + length);
            monoid.answer(&crate::Monoid::combine(monoid, &moving, &parked))
        };
        (1..=rounds.min(PERIOD)).map(|round| answer_in(round) * ((rounds - round) / PERIOD + 1) as f64).sum()
    }
}

impl<W: Window<Time = i64, Monoid: Measured>> Stream for Synthetic<W> {
    fn run(&mut self, rounds: usize) {
        (0..rounds).for_each(|_| self.round(&mut ()));
    }

    fn sample(&mut self, rounds: usize, stopwatch: &mut Stopwatch) {
        (0..rounds).for_each(|_| self.round(stopwatch));
    }

    fn checksum(&self) -> f64 {
        self.checksum
    }

    fn check(&self) -> Result<(), ExperimentError> {
        let found = (self.window.len(), self.window.oldest(), self.window.youngest());
        let youngest = self.parked().next_back().or(self.moving.clone().next_back());
        let expected = (self.shape.window, Some(self.moving.start), youngest);
        if found != expected {
            let message =
                format!("the size, oldest and youngest time are {found:?}, and should be {expected:?}");
            return Err(ExperimentError::Wrong(message));
        }
        expect_close("the checksum", self.checksum, self.expected_checksum())
    }
}

/// The product of the stream over `times`, by squaring the product of one period.
fn product_of_times<M: Measured>(monoid: &M, times: Range<i64>) -> M::Partial {
    let fold = |count: i64| {
        let partials = (times.start..times.start + count).map(|time| partial_at(monoid, time));
        partials.fold(monoid.identity(), |product, partial| monoid.combine(&product, &partial))
    };
    let length = times.end - times.start;
    let (mut product, mut power, mut periods) = (fold(length % PERIOD), fold(PERIOD), length / PERIOD);
    while periods > 0 {
        if periods % 2 == 1 {
            monoid.prepend(&power, &mut product);
        }
        power = monoid.combine(&power, &power);
        periods /= 2;
    }
    product
}
