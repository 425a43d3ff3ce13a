//! Window arithmetic. Window k is `[k * slide + offset, k * slide + offset + size)`, for every integer k.
//!
//! Bounds have 128 bits, since a window around an event may reach past the last time that an event can have.

use std::ops::RangeInclusive;

use crate::{Duration, Time};

/// One window: from `start`, included, to `end`, excluded, in nanoseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Window {
    /// The first instant inside.
    pub start: i128,
    /// The first instant after it.
    pub end: i128,
}

impl Window {
    /// The one window of a query without `WITHIN`.
    pub const WHOLE: Self = Self { start: i128::MIN, end: i128::MAX };
}

/// The windows of a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Windows {
    /// The whole input is window 0.
    Whole,
    /// `WITHIN size SLIDE slide OFFSET offset`.
    Sliding {
        /// Positive.
        size: Duration,
        /// Positive; it may exceed the size.
        slide: Duration,
        /// At least 0 and less than the slide.
        offset: Duration,
    },
}

impl Windows {
    /// Window k.
    #[inline]
    pub fn window(&self, k: i64) -> Window {
        let Self::Sliding { size, slide, offset } = *self else { return Window::WHOLE };
        let start = i128::from(k) * i128::from(slide) + i128::from(offset);
        Window { start, end: start + i128::from(size) }
    }

    /// The windows that hold `time`: from the first that has not ended to the last that has started.
    /// The range is empty in a gap between windows.
    #[inline]
    pub fn holding(&self, time: Time) -> RangeInclusive<i64> {
        let Self::Sliding { size, slide, offset } = *self else { return 0..=0 };
        let since_offset = i128::from(time) - i128::from(offset);
        floor_div(since_offset - i128::from(size), slide).saturating_add(1)..=floor_div(since_offset, slide)
    }

    /// The first time after `time` at which a window starts or ends: the end of the pane that holds `time`.
    pub fn pane_end(&self, time: Time) -> Time {
        if *self == Self::Whole {
            return Time::MAX;
        }
        let open = self.holding(time);
        let cut = self.window(*open.start()).end.min(self.window(open.end().saturating_add(1)).start);
        cut.try_into().unwrap_or(Time::MAX)
    }

    /// The most windows that hold one event.
    pub fn overlap(&self) -> u64 {
        let Self::Sliding { size, slide, .. } = *self else { return 1 };
        size.unsigned_abs().div_ceil(slide.unsigned_abs())
    }
}

/// Divides in 64 bits where it can, which is several times as fast.
#[inline]
fn floor_div(nanos: i128, slide: Duration) -> i64 {
    match i64::try_from(nanos) {
        Ok(nanos) => nanos.div_euclid(slide),
        Err(_) => nanos.div_euclid(slide.into()).clamp(i64::MIN.into(), i64::MAX.into()) as i64,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    quickcheck::quickcheck! {
        fn holding_and_pane_end_agree_with_the_bounds(size: u8, slide: u8, offset: u8, time: i8) -> bool {
            let (size, slide, time) = (i64::from(size) + 1, i64::from(slide) + 1, i64::from(time));
            let windows = Windows::Sliding { size, slide, offset: i64::from(offset) % slide };
            let holds = |k: &i64| (windows.window(*k).start..windows.window(*k).end).contains(&time.into());
            let cuts = (-999..999).flat_map(|k| [windows.window(k).start, windows.window(k).end]);
            (-999..999).filter(holds).eq(windows.holding(time))
                && cuts.filter(|&cut| cut > time.into()).min() == Some(windows.pane_end(time).into())
        }
    }
}
