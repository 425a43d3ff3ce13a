//! Numbers that never overflow: a window of n events can hold 2^n trends.
//!
//! Zero comes in two kinds. [`Number::ZERO`] is the sum of no terms, and [`Number::BALANCE`] is what terms leave when
//! they add up to nothing. So a sum knows whether it is null, and needs no count of its terms beside it.
//!
//! There is no subtraction. Floats cancel, so no engine may evict by taking away.

mod exact;
mod fourier;
mod long;
mod wide;

use std::fmt::Debug;

pub use exact::Exact;
pub use wide::Wide;

use crate::Value;

/// A commutative semiring for counts and sums. Engines are generic over it.
pub trait Number:
    Clone + Debug + Default + Send + Sync + From<i64> + From<Wide> + Into<Exact> + 'static
{
    /// No trends.
    const ZERO: Self;
    /// One trend.
    const ONE: Self;

    /// The value 0 as a term of a sum, and the sum of terms that cancel.
    const BALANCE: Self;

    /// Whether this is [`ZERO`](Self::ZERO): no trends, or a sum of no terms.
    fn is_zero(&self) -> bool;

    /// `self += other`
    fn add(&mut self, other: &Self);

    /// `self += other` in a long sum of settled terms, which must [`settle`](Self::settle) before any other use.
    #[inline(always)]
    fn add_loosely(&mut self, other: &Self) {
        self.add(other);
    }

    /// Ends a sum that [`add_loosely`](Self::add_loosely) made.
    #[inline(always)]
    fn settle(&mut self) {}

    /// `self * other`
    #[must_use]
    fn times(&self, other: &Self) -> Self;

    /// `self += a * b`
    #[inline]
    fn add_product(&mut self, a: &Self, b: &Self) {
        self.add(&a.times(b));
    }

    /// `2^exponent`
    fn power_of_two(exponent: u64) -> Self;

    /// The nearest wide float.
    fn to_wide(&self) -> Wide;

    /// The bits of storage that grow with the value: zero for a number of fixed size.
    fn bits(&self) -> u64;

    /// The number that a value holds, if any.
    #[inline]
    fn from_value(value: &Value) -> Option<Self> {
        match *value {
            Value::Int(0) => Some(Self::BALANCE),
            Value::Int(number) => Some(number.into()),
            Value::Float(number) => Some(Wide::from(number).into()),
            _ => None,
        }
    }
}
