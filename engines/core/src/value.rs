//! The value of an attribute: null, a number or a text.
//!
//! A whole number that fits 64 bits is always an [`Value::Int`], so 1 and 1.0 are equal and hash alike.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use ecow::EcoString;

/// One cell of an event. Values order as result groups do: null, numbers, then text by its bytes.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Value {
    /// No value.
    #[default]
    Null,
    /// A whole number.
    Int(i64),
    /// A finite number that is no `Int`. Make one with `Value::from`, which sees to that.
    Float(f64),
    /// Anything else. It is cheap to clone.
    Text(EcoString),
}

/// The four operators of arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    /// `+`
    Add,
    /// `-`
    Subtract,
    /// `*`
    Multiply,
    /// `/`, which is real division.
    Divide,
}

const TWO_TO_63: f64 = 9_223_372_036_854_775_808.0;

impl Value {
    /// Reads a cell: null when empty, a number when spelled as one, and text otherwise.
    ///
    /// A leading zero, or an integer past 64 bits, makes it text, so that identifiers survive.
    pub fn from_cell(cell: &str) -> Self {
        match cell.as_bytes() {
            [] => Self::Null,
            [b'0'..=b'9' | b'-' | b'+' | b'.', ..] => Self::number(cell).unwrap_or_else(|| cell.into()),
            _ if cell.eq_ignore_ascii_case("true") => true.into(),
            _ if cell.eq_ignore_ascii_case("false") => false.into(),
            _ => cell.into(),
        }
    }

    fn number(cell: &str) -> Option<Self> {
        let digits = cell.strip_prefix(['-', '+']).unwrap_or(cell).as_bytes();
        if matches!(digits, [b'0', b'0'..=b'9', ..]) {
            None
        } else if digits.iter().all(u8::is_ascii_digit) {
            cell.parse().ok().map(Self::Int)
        } else {
            fast_float2::parse::<f64, _>(cell).ok().filter(|number| number.is_finite()).map(Self::from)
        }
    }

    /// Whether this is null.
    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// Whether this is a text.
    #[inline]
    pub fn is_text(&self) -> bool {
        matches!(self, Self::Text(_))
    }

    /// The nearest double, for a number.
    #[inline]
    pub fn to_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number as f64),
            Self::Float(number) => Some(number),
            _ => None,
        }
    }

    /// Applies an operator; it goes on in doubles past 64 bits. The result is null after a division by zero, past
    /// the range of a double, or unless both operands are numbers: callers report a text before they get here.
    #[inline]
    pub fn apply(&self, operator: Arithmetic, other: &Self) -> Self {
        if let (&Self::Int(a), &Self::Int(b)) = (self, other) {
            let exact = match operator {
                Arithmetic::Add => a.checked_add(b),
                Arithmetic::Subtract => a.checked_sub(b),
                Arithmetic::Multiply => a.checked_mul(b),
                Arithmetic::Divide => a.checked_div(b).filter(|quotient| quotient * b == a),
            };
            if let Some(exact) = exact {
                return Self::Int(exact);
            }
        }
        let (Some(a), Some(b)) = (self.to_f64(), other.to_f64()) else { return Self::Null };
        Self::from(match operator {
            Arithmetic::Add => a + b,
            Arithmetic::Subtract => a - b,
            Arithmetic::Multiply => a * b,
            Arithmetic::Divide => a / b,
        })
    }

    fn rank(&self) -> u8 {
        match self {
            Self::Null => 0,
            Self::Int(_) | Self::Float(_) => 1,
            Self::Text(_) => 2,
        }
    }
}

/// A `Float` never equals an `Int`, so when the integer rounds to it, it is a double just past 64 bits.
fn compare_mixed(int: i64, float: f64) -> Ordering {
    (int as f64).total_cmp(&float).then(Ordering::Less)
}

impl Ord for Value {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => a.cmp(b),
            (Self::Float(a), Self::Float(b)) => a.total_cmp(b),
            (Self::Int(a), Self::Float(b)) => compare_mixed(*a, *b),
            (Self::Float(a), Self::Int(b)) => compare_mixed(*b, *a).reverse(),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            _ => self.rank().cmp(&other.rank()),
        }
    }
}

impl PartialOrd for Value {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Eq for Value {}

impl Hash for Value {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Null => state.write_u8(0),
            Self::Int(number) => state.write_i64(*number),
            Self::Float(number) => state.write_u64(number.to_bits()),
            Self::Text(text) => text.hash(state),
        }
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

/// Infinity and NaN become null.
impl From<f64> for Value {
    #[inline]
    fn from(number: f64) -> Self {
        if number as i64 as f64 == number && number < TWO_TO_63 {
            Self::Int(number as i64)
        } else if number.is_finite() {
            Self::Float(number)
        } else {
            Self::Null
        }
    }
}

/// The text as it stands, even where it spells a number.
impl From<&str> for Value {
    #[inline]
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::from(if truth { "true" } else { "false" })
    }
}

/// As a cell: null is empty.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => Ok(()),
            Self::Int(number) => number.fmt(out),
            Self::Float(number) => out.pad(zmij::Buffer::new().format_finite(*number)),
            Self::Text(text) => out.pad(text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_stay_text_and_whole_numbers_are_one_kind() {
        for text in ["007", "-01", "00.5", "9223372036854775808", "-inf", "nan", "1e999", "-", ".", "1_000"] {
            assert_eq!(Value::from_cell(text), Value::from(text));
        }
        for text in ["1", "1.0", "+1", "1e0", "0.1e1"] {
            assert_eq!(Value::from_cell(text), Value::Int(1));
        }
        assert_eq!(Value::from_cell("TRUE"), Value::from("true"));
    }

    #[test]
    fn numbers_order_exactly_across_kinds() {
        let rising = [
            Value::Null,
            (-1e19).into(),
            i64::MIN.into(),
            0.5.into(),
            i64::MAX.into(),
            TWO_TO_63.into(),
            "".into(),
        ];
        assert!(rising.is_sorted_by(|a, b| a < b && b.cmp(a).is_gt()));
    }

    #[test]
    fn arithmetic_outgrows_64_bits_in_doubles() {
        assert_eq!(Value::Int(i64::MAX).apply(Arithmetic::Add, &Value::Int(1)), Value::Float(TWO_TO_63));
        assert_eq!(Value::Int(7).apply(Arithmetic::Divide, &Value::Int(2)), Value::Float(3.5));
        assert_eq!(Value::Int(7).apply(Arithmetic::Divide, &Value::Int(0)), Value::Null);
    }
}
