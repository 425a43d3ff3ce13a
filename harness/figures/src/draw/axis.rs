//! Where an axis starts and ends, and which places on it get a label.

use super::RAISED;
use crate::metric::Unit;

/// An axis over positions: values as they are on a linear one, and their logarithms otherwise.
#[derive(Clone, Debug)]
pub(crate) struct Axis {
    pub label: String,
    pub low: f64,
    pub high: f64,
    pub ticks: Vec<(f64, String)>,
    /// Unlabelled ticks.
    pub minor: Vec<f64>,
    logarithmic: bool,
}

impl Axis {
    /// Logarithmic, unless a value is zero or all are within a factor of four; then it starts at zero.
    pub fn for_values(label: &str, values: impl IntoIterator<Item = f64>, unit: Unit) -> Self {
        let (low, high) = extent(values).unwrap_or((1.0, 10.0));
        if low <= 0.0 || high < 4.0 * low {
            return Self::linear(label, low.min(0.0), high, |value| unit.show(value));
        }
        let (low, high) = (low.log10(), high.log10());
        let pad = 0.05 * (high - low);
        let mut axis = Self::powers(label, low - pad, high + pad, |power| unit.show(10_f64.powf(power)));
        axis.logarithmic = true;
        axis
    }

    /// An axis with a tick at each of a sweep's sizes.
    pub fn for_sweep(label: &str, sizes: &[f64]) -> Self {
        let (low, high) = extent(sizes.iter().copied()).unwrap_or((0.0, 1.0));
        let logarithmic = low > 0.0 && high >= 16.0 * low;
        let mut axis = Self { logarithmic, ..Self::spanning(label, 0.0, 1.0) };
        let (low, high) = (axis.position(low), axis.position(high));
        let pad = if high > low { 0.05 * (high - low) } else { 1.0 };
        (axis.low, axis.high) = (low - pad, high + pad);
        let binary = high > 3.0 && logarithmic && sizes.iter().all(|size| size.log2().fract() == 0.0);
        let show = |size: f64| if binary { power(2, size.log2()) } else { Unit::Count.show(size) };
        axis.ticks = sizes.iter().map(|&size| (axis.position(size), show(size))).collect();
        axis.ticks.sort_by(|a, b| a.0.total_cmp(&b.0));
        axis
    }

    /// Ticks at round values, with the ends moved out to the next ones.
    pub fn linear(label: &str, low: f64, high: f64, show: impl Fn(f64) -> String) -> Self {
        let high = if high > low { high } else { low + low.abs().max(1.0) };
        let step = round_step((high - low) / 6.0);
        let mut axis = Self::spanning(label, (low / step).floor() * step, (high / step + 0.1).ceil() * step);
        axis.ticks = multiples(step, axis.low, axis.high).map(|value| (value, show(value))).collect();
        axis
    }

    /// An axis over the exponents of ten.
    pub fn powers(label: &str, low: f64, high: f64, show: impl Fn(f64) -> String) -> Self {
        let mut axis = Self::spanning(label, low, high);
        let step = round_step((high - low) / 9.0).max(1.0);
        let mut labelled: Vec<f64> = multiples(step, low, high).collect();
        if step == 1.0 {
            let at = |digits: &[u8]| -> Vec<f64> {
                let decades = multiples(1.0, low - 1.0, high);
                let all =
                    decades.flat_map(|decade| digits.iter().map(move |&d| decade + f64::from(d).log10()));
                all.filter(|place| (low..=high).contains(place)).collect()
            };
            axis.minor = at(&[2, 3, 4, 5, 6, 7, 8, 9]);
            if high - low < 2.3 {
                labelled = at(&[1, 2, 5]);
            }
        }
        axis.ticks = labelled.into_iter().map(|place| (place, show(place))).collect();
        axis
    }

    /// An axis with no ticks yet.
    pub fn spanning(label: &str, low: f64, high: f64) -> Self {
        Self { label: label.to_owned(), low, high, ticks: Vec::new(), minor: Vec::new(), logarithmic: false }
    }

    pub fn position(&self, value: f64) -> f64 {
        if self.logarithmic { value.log10() } else { value }
    }

    /// Where a position is drawn, on an axis that runs from `start` to `end`.
    pub fn place(&self, position: f64, start: f64, end: f64) -> f64 {
        let share = (position - self.low) / (self.high - self.low);
        start + (end - start) * if share.is_nan() { 0.5 } else { share.clamp(0.0, 1.0) }
    }
}

/// The least and the greatest finite value.
pub(crate) fn extent(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

/// The least of 1, 2 or 5 times a power of ten that is no less than `least`.
pub(crate) fn round_step(least: f64) -> f64 {
    let power = 10_f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].map(|digit| digit * power).into_iter().find(|&step| step >= least).unwrap_or(10.0 * power)
}

pub(crate) fn multiples(step: f64, low: f64, high: f64) -> impl Iterator<Item = f64> {
    let counts = (low / step - 1e-9).ceil() as i64..=(high / step + 1e-9).floor() as i64;
    counts.take(100).map(move |count| count as f64 * step)
}

/// As in 2¹⁰.
pub(crate) fn power(base: u32, exponent: f64) -> String {
    if exponent < 0.0 {
        return Unit::Count.show(f64::from(base).powf(exponent));
    }
    let digits = (exponent as u64).to_string();
    base.to_string().chars().chain(digits.bytes().map(|digit| RAISED[usize::from(digit - b'0')])).collect()
}
