//! Integers of any size: a machine word until that overflows, then a big integer updated in place.

use std::fmt;

use dashu_int::IBig;
use dashu_int::ops::BitTest;

use super::{Number, Wide, long};

/// A count or a sum. It is an exact integer until a fraction is added to it, and a wide float from then on.
#[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Exact {
    /// An integer that fits a machine word.
    Small(i64),
    /// An integer that does not, or, inside an engine, [`Number::BALANCE`].
    Big(IBig),
    /// A rounded number.
    Float(Wide),
}

impl Exact {
    /// Whether a double holds this number, so that JSON can carry it bare.
    #[inline]
    pub fn fits_double(&self) -> bool {
        match self {
            Self::Small(number) => number.unsigned_abs() <= 1 << 53,
            Self::Big(number) => number.is_zero(),
            Self::Float(number) => number.to_f64().is_some(),
        }
    }

    /// Appends the number in full.
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Small(number) => out.extend_from_slice(itoa::Buffer::new().format(*number).as_bytes()),
            Self::Big(number) => long::write(number, out),
            Self::Float(number) => number.write(out),
        }
    }

    /// Reads what [`write`](Self::write) gives.
    pub fn parse(text: &str) -> Option<Self> {
        text.parse::<IBig>().ok().map(Self::from).or_else(|| Wide::parse(text).map(Self::Float))
    }

    fn add_slowly(&mut self, other: &Self) {
        match (&mut *self, other) {
            (_, Self::Small(0)) => return,
            (Self::Big(sum), Self::Big(term)) => *sum += term,
            (Self::Big(sum), Self::Small(term)) => *sum += *term,
            (Self::Small(a), Self::Small(b)) => *self = Self::Big((i128::from(*a) + i128::from(*b)).into()),
            (Self::Small(a), Self::Big(b)) => *self = Self::Big(b + *a),
            _ => {
                let mut sum = self.to_wide();
                sum.add(&other.to_wide());
                *self = Self::Float(sum);
            }
        }
        self.shrink();
    }

    /// Terms of opposite signs can bring a number back into a word. A balance stays as it is.
    fn shrink(&mut self) {
        if let Self::Big(number) = self
            && let Ok(small) = i64::try_from(&*number)
            && small != 0
        {
            *self = Self::Small(small);
        }
    }

    fn times_slowly(&self, other: &Self) -> Self {
        match (self, other) {
            // A fraction that is in no trend must not make a sum inexact.
            (Self::Small(0), _) | (_, Self::Small(0)) => Self::ZERO,
            (Self::Small(a), Self::Small(b)) => Self::Big((i128::from(*a) * i128::from(*b)).into()),
            (Self::Small(small), Self::Big(big)) | (Self::Big(big), Self::Small(small)) => {
                let mut product = Self::Big(big * *small);
                product.shrink();
                product
            }
            (Self::Big(a), Self::Big(b)) => Self::Big(long::product(a, b)),
            _ => Self::Float(self.to_wide().times(&other.to_wide())),
        }
    }
}

impl Number for Exact {
    const ZERO: Self = Self::Small(0);
    const ONE: Self = Self::Small(1);
    const BALANCE: Self = Self::Big(IBig::ZERO);

    #[inline]
    fn is_zero(&self) -> bool {
        match self {
            Self::Small(number) => *number == 0,
            Self::Big(_) => false,
            Self::Float(number) => number.is_zero(),
        }
    }

    #[inline]
    fn add(&mut self, other: &Self) {
        if let (Self::Small(a), Self::Small(b)) = (&mut *self, other)
            && let Some(sum) = a.checked_add(*b)
            && (sum != 0 || *b == 0)
        {
            *a = sum;
        } else {
            self.add_slowly(other);
        }
    }

    #[inline]
    fn times(&self, other: &Self) -> Self {
        if let (Self::Small(a), Self::Small(b)) = (self, other)
            && let Some(product) = a.checked_mul(*b)
        {
            Self::Small(product)
        } else {
            self.times_slowly(other)
        }
    }

    #[inline]
    fn add_product(&mut self, a: &Self, b: &Self) {
        match (&*self, a, b) {
            (_, Self::Small(1), term) | (_, term, Self::Small(1)) => self.add(term),
            (Self::Small(0), ..) => *self = a.times(b),
            _ => self.add(&a.times(b)),
        }
    }

    fn power_of_two(exponent: u64) -> Self {
        if exponent < 63 { Self::Small(1 << exponent) } else { Self::Big(IBig::ONE << exponent as usize) }
    }

    fn to_wide(&self) -> Wide {
        match self {
            Self::Small(number) => (*number).into(),
            Self::Big(number) if number.is_zero() => Wide::BALANCE,
            Self::Big(number) => {
                let (sign, words) = number.as_sign_words();
                let (low, high) = words.split_at(words.len().saturating_sub(2));
                let top = high
                    .iter()
                    .rev()
                    .fold(0_u128, |top, &word| top << dashu_int::Word::BITS | u128::from(word));
                Wide::from_parts(sign * top as f64, low.len() as f64 * f64::from(dashu_int::Word::BITS))
            }
            Self::Float(number) => *number,
        }
    }

    #[inline]
    fn bits(&self) -> u64 {
        if let Self::Big(number) = self { number.bit_len() as u64 } else { 0 }
    }
}

impl Clone for Exact {
    #[inline]
    fn clone(&self) -> Self {
        match self {
            Self::Small(number) => Self::Small(*number),
            Self::Big(number) => Self::Big(number.clone()),
            Self::Float(number) => Self::Float(*number),
        }
    }

    #[inline]
    fn clone_from(&mut self, source: &Self) {
        match (self, source) {
            (Self::Big(number), Self::Big(source)) => number.clone_from(source),
            (number, source) => *number = source.clone(),
        }
    }
}

impl Default for Exact {
    #[inline]
    fn default() -> Self {
        Self::ZERO
    }
}

impl From<i64> for Exact {
    #[inline]
    fn from(number: i64) -> Self {
        Self::Small(number)
    }
}

impl From<IBig> for Exact {
    fn from(number: IBig) -> Self {
        i64::try_from(&number).map_or(Self::Big(number), Self::Small)
    }
}

impl From<Wide> for Exact {
    #[inline]
    fn from(number: Wide) -> Self {
        Self::Float(number)
    }
}

impl fmt::Display for Exact {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut digits = Vec::new();
        self.write(&mut digits);
        out.pad(&String::from_utf8_lossy(&digits))
    }
}
