//! From names to types: each pair of a structure and an aggregation gets its own compiled loop.

use std::fmt;
use std::str::FromStr;

use super::ExperimentError;
use crate::monoids::{Bloom, GeometricMean, Max, MaxCount, Sum};
use crate::{
    Aggregation, Amta, BulkFiba, DabaLite, LoopingFiba, MinArity, Recalculation, TwoStacksLite, Window,
};

/// A structure. Its name is as in [`NAMES`](Self::NAMES); FiBA's may end in its least arity, as in `bulk-fiba:4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algorithm {
    /// [`BulkFiba`], with an arity that suits the monoid unless one is given.
    BulkFiba(Option<MinArity>),
    /// [`LoopingFiba`], likewise.
    LoopingFiba(Option<MinArity>),
    /// [`Amta`].
    Amta,
    /// [`DabaLite`].
    DabaLite,
    /// [`TwoStacksLite`].
    TwoStacksLite,
    /// [`Recalculation`].
    Recalculation,
}

impl Algorithm {
    /// Every structure, by name.
    pub const NAMES: [(&str, Self); 6] = [
        ("bulk-fiba", Self::BulkFiba(None)),
        ("looping-fiba", Self::LoopingFiba(None)),
        ("amta", Self::Amta),
        ("daba-lite", Self::DabaLite),
        ("two-stacks-lite", Self::TwoStacksLite),
        ("recalculation", Self::Recalculation),
    ];

    pub(super) fn takes_late_items(self) -> bool {
        matches!(self, Self::BulkFiba(_) | Self::LoopingFiba(_) | Self::Recalculation)
    }
}

impl FromStr for Algorithm {
    type Err = ExperimentError;

    fn from_str(text: &str) -> Result<Self, ExperimentError> {
        let Some((name, arity)) = text.split_once(':') else { return find(&Self::NAMES, "structure", text) };
        match (name.parse()?, arity.parse().ok().and_then(MinArity::new)) {
            (Self::BulkFiba(_), arity @ Some(_)) => Ok(Self::BulkFiba(arity)),
            (Self::LoopingFiba(_), arity @ Some(_)) => Ok(Self::LoopingFiba(arity)),
            _ => Err(ExperimentError::Invalid(format!(
                "`{text}`: only bulk-fiba and looping-fiba have an arity, which is from 2 to {}",
                MinArity::LIMIT
            ))),
        }
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::BulkFiba(Some(arity)) => write!(f, "{}:{arity}", Self::BulkFiba(None)),
            Self::LoopingFiba(Some(arity)) => write!(f, "{}:{arity}", Self::LoopingFiba(None)),
            plain => {
                Self::NAMES.iter().filter(|named| named.1 == plain).try_for_each(|named| f.write_str(named.0))
            }
        }
    }
}

/// One of the aggregations in [`monoids`](crate::monoids).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// [`Sum`].
    Sum,
    /// [`Max`].
    Max,
    /// [`MaxCount`].
    MaxCount,
    /// [`GeometricMean`].
    GeometricMean,
    /// [`Bloom`].
    Bloom,
}

impl Operator {
    /// Every aggregation, by name.
    pub const NAMES: [(&str, Self); 5] = [
        ("sum", Self::Sum),
        ("max", Self::Max),
        ("max-count", Self::MaxCount),
        ("geomean", Self::GeometricMean),
        ("bloom", Self::Bloom),
    ];
}

impl FromStr for Operator {
    type Err = ExperimentError;

    fn from_str(text: &str) -> Result<Self, ExperimentError> {
        find(&Self::NAMES, "monoid", text)
    }
}

fn find<X: Copy>(names: &[(&str, X)], kind: &str, text: &str) -> Result<X, ExperimentError> {
    names.iter().find(|named| named.0.eq_ignore_ascii_case(text)).map(|named| named.1).ok_or_else(|| {
        let known: Vec<_> = names.iter().map(|named| named.0).collect();
        ExperimentError::Invalid(format!("there is no {kind} `{text}`; choose from {}", known.join(", ")))
    })
}

/// An aggregation as experiments use it: small integers go in, and one number per answer joins the checksum.
pub(super) trait Measured: Aggregation<Input: From<u32>> + Copy + 'static {
    fn number(answer: Self::Output) -> f64;

    #[inline]
    fn partial_of(&self, value: u32) -> Self::Partial {
        self.lift(value.into())
    }

    #[inline]
    fn answer(&self, partial: &Self::Partial) -> f64 {
        Self::number(self.lower(partial))
    }
}

macro_rules! measured {
    ($($monoid:ty: |$answer:ident| $number:expr;)*) => {$(
        impl Measured for $monoid {
            #[inline]
            fn number($answer: Self::Output) -> f64 {
                $number
            }
        }
    )*};
}

measured! {
    Sum: |sum| sum.into();
    Max: |max| max.unwrap_or(0).into();
    MaxCount: |count| count as f64;
    GeometricMean: |mean| mean.unwrap_or(0.0);
    // Opaque, or the compiler would combine only the four words that the probe reads.
    Bloom: |filter| u8::from(std::hint::black_box(&filter).may_contain(1)).into();
}

/// What to do with an empty window, once its type is known.
pub(super) trait Workload {
    type Prepared;

    /// The most items that the window will hold.
    fn capacity(&self) -> usize;

    fn prepare<W: Window<Time = i64, Monoid: Measured> + 'static>(self, window: W) -> Self::Prepared;
}

pub(super) fn prepare<L: Workload>(workload: L, algorithm: Algorithm, operator: Operator) -> L::Prepared {
    match operator {
        Operator::Sum => prepare_for(workload, algorithm, Sum),
        Operator::Max => prepare_for(workload, algorithm, Max),
        Operator::MaxCount => prepare_for(workload, algorithm, MaxCount),
        Operator::GeometricMean => prepare_for(workload, algorithm, GeometricMean),
        Operator::Bloom => prepare_for(workload, algorithm, Bloom),
    }
}

fn prepare_for<L: Workload, M: Measured>(workload: L, algorithm: Algorithm, monoid: M) -> L::Prepared {
    let or_suited = |arity: Option<MinArity>| arity.unwrap_or(MinArity::suited_to::<M::Partial>());
    let capacity = workload.capacity();
    match algorithm {
        Algorithm::BulkFiba(arity) => workload.prepare(BulkFiba::with_min_arity(monoid, or_suited(arity))),
        Algorithm::LoopingFiba(arity) => {
            workload.prepare(LoopingFiba::with_min_arity(monoid, or_suited(arity)))
        }
        Algorithm::Amta => workload.prepare(Amta::new(monoid)),
        Algorithm::DabaLite => workload.prepare(DabaLite::with_capacity(monoid, capacity)),
        Algorithm::TwoStacksLite => workload.prepare(TwoStacksLite::new(monoid)),
        Algorithm::Recalculation => workload.prepare(Recalculation::new(monoid)),
    }
}
