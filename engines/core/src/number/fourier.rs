//! Long multiplication by Fourier transform, in any base.
//!
//! Digits are *balanced*: they lie between minus and plus half the base. Their products then mostly cancel, and a
//! double holds each sum with many bits to spare. The rounding is checked all the same, and callers have a slower way
//! for when it is in doubt.

use std::cell::RefCell;

use dashu_int::{UBig, Word};
use realfft::RealFftPlanner;
use realfft::num_complex::Complex;

/// Least significant first.
pub(super) type Digits = Vec<i32>;

/// A number's transform, for products of up to `len` digits.
#[derive(Clone)]
pub(super) struct Spectrum {
    len: usize,
    values: Vec<Complex<f64>>,
}

thread_local! {
    static PLANNER: RefCell<RealFftPlanner<f64>> = RefCell::new(RealFftPlanner::new());
}

impl Spectrum {
    /// `len` is a power of two.
    pub(super) fn of(digits: &[i32], len: usize) -> Option<Self> {
        let transform = PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(len));
        let (mut points, mut values) = (transform.make_input_vec(), transform.make_output_vec());
        points.iter_mut().zip(digits).for_each(|(point, &digit)| *point = digit.into());
        transform.process(&mut points, &mut values).ok()?;
        Some(Self { len, values })
    }

    /// `self * factor + addend`, or `None` if some digit could have been rounded either way.
    pub(super) fn multiply_add<const BASE: i64>(mut self, factor: &Self, addend: &[i32]) -> Option<Digits> {
        // Adding this leaves the nearest integer in a double's low bits.
        const ROUNDER: f64 = (3_u64 << 51) as f64;
        const LARGEST_SUM: f64 = (1_u64 << 46) as f64;
        let transform = PLANNER.with_borrow_mut(|planner| planner.plan_fft_inverse(self.len));
        let (mut sums, scale) = (transform.make_output_vec(), 1.0 / self.len as f64);
        self.values.iter_mut().zip(&factor.values).for_each(|(value, factor)| *value *= factor * scale);
        transform.process(&mut self.values, &mut sums).ok()?;
        let is_sure = |sum: f64| ((sum + ROUNDER - ROUNDER - sum).abs() < 0.125) & (sum.abs() < LARGEST_SUM);
        sums.iter().fold(true, |all, &sum| all & is_sure(sum)).then(|| {
            sums.iter_mut().zip(addend).for_each(|(sum, &digit)| *sum += f64::from(digit));
            balanced::<BASE>(
                sums.iter().map(|sum| (sum + ROUNDER).to_bits() as i64 - ROUNDER.to_bits() as i64),
            )
        })
    }
}

/// Carries between some sums, each below 2^47 in size, until they are balanced digits without leading zeros.
pub(super) fn balanced<const BASE: i64>(sums: impl Iterator<Item = i64>) -> Digits {
    // An unsigned division is the faster, so each sum is lifted by a multiple of the base.
    const LIFT: i64 = 1 << 40;
    let mut carry = 0;
    let digit = |sum: i64| {
        let lifted = (sum + carry + LIFT * BASE + BASE / 2) as u64;
        carry = (lifted / BASE as u64) as i64 - LIFT;
        ((lifted % BASE as u64) as i64 - BASE / 2) as i32
    };
    let mut digits: Digits = sums.chain([0; 3]).map(digit).collect();
    while digits.pop_if(|digit| *digit == 0).is_some() {}
    digits
}

/// The ordinary digits of a number that is not negative.
pub(super) fn unbalanced<const BASE: i64>(digits: &mut [i32]) -> &[i32] {
    let mut borrow = 0;
    for digit in digits.iter_mut() {
        *digit += borrow;
        borrow = *digit >> 31;
        *digit += borrow & BASE as i32;
    }
    digits
}

/// `a * b`, or `None` if the rounding was in doubt.
pub(super) fn product(a: &[Word], b: &[Word]) -> Option<UBig> {
    const BITS: u32 = 16;
    const BASE: i64 = 1 << BITS;
    const PER_WORD: u32 = Word::BITS / BITS;
    let [a, b] = [a, b].map(|words| {
        let part = |k: usize| words[k / PER_WORD as usize] >> (k as u32 % PER_WORD * BITS);
        balanced::<BASE>((0..words.len() * PER_WORD as usize).map(|k| i64::from(part(k) as u16)))
    });
    let len = (a.len() + b.len()).next_power_of_two();
    let mut digits = Spectrum::of(&a, len)?.multiply_add::<BASE>(&Spectrum::of(&b, len)?, &[])?;
    let word = |digits: &[i32]| digits.iter().rfold(0, |word: Word, &digit| word << BITS | digit as Word);
    let words: Vec<_> = unbalanced::<BASE>(&mut digits).chunks(PER_WORD as usize).map(word).collect();
    Some(UBig::from_words(&words))
}
