//! Parquet's values as cells. A value's bits mean what its column's logical type says.

use std::fmt::Write;

use dashu_int::IBig;
use jiff::{SignedDuration, civil};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::data_type::{ByteArray, FixedLenByteArray, Int96};
use parquet::schema::types::ColumnDescriptor;

use crate::read::dates::{EPOCH, SECOND};

const DAY: i64 = 86_400;

#[derive(Clone, Copy)]
enum Meaning {
    Plain,
    Unsigned,
    /// With this many decimals.
    Decimal(usize),
    Date,
    /// With this many ticks in a second.
    Timestamp(i64),
    TimeOfDay(i64),
    Uuid,
    HalfFloat,
}

pub(super) struct Speller {
    meaning: Meaning,
    /// The last day that was spelled: neighbouring events mostly share it.
    day: Option<(i64, String)>,
}

impl Speller {
    pub fn new(column: &ColumnDescriptor) -> Self {
        use ConvertedType as Old;
        // The older annotation is also filled in for the logical types that it can express.
        let meaning = match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(time)), _) => Meaning::Timestamp(ticks(&time.unit)),
            (Some(LogicalType::Time(time)), _) => Meaning::TimeOfDay(ticks(&time.unit)),
            (Some(LogicalType::Uuid), _) => Meaning::Uuid,
            (Some(LogicalType::Float16), _) => Meaning::HalfFloat,
            (_, Old::TIMESTAMP_MILLIS) => Meaning::Timestamp(1_000),
            (_, Old::TIMESTAMP_MICROS) => Meaning::Timestamp(1_000_000),
            (_, Old::TIME_MILLIS) => Meaning::TimeOfDay(1_000),
            (_, Old::TIME_MICROS) => Meaning::TimeOfDay(1_000_000),
            (_, Old::DATE) => Meaning::Date,
            (_, Old::DECIMAL) => Meaning::Decimal(column.type_scale().max(0) as usize),
            (_, Old::UINT_8 | Old::UINT_16 | Old::UINT_32 | Old::UINT_64) => Meaning::Unsigned,
            _ => Meaning::Plain,
        };
        Self { meaning, day: None }
    }

    fn date(&mut self, day: i64, out: &mut String) {
        let (_, text) = match &mut self.day {
            Some(last) if last.0 == day => last,
            last => {
                let date = EPOCH.checked_add(SignedDuration::from_secs(day.saturating_mul(DAY)));
                let date = date.unwrap_or(if day < 0 { civil::DateTime::MIN } else { civil::DateTime::MAX });
                last.insert((day, date.date().to_string()))
            }
        };
        out.push_str(text);
    }

    fn timestamp(&mut self, seconds: i64, nanos: i64, out: &mut String) {
        self.date(seconds.div_euclid(DAY), out);
        out.push('T');
        clock(seconds.rem_euclid(DAY), nanos, out);
        out.push('Z');
    }
}

fn ticks(unit: &TimeUnit) -> i64 {
    match unit {
        TimeUnit::MILLIS => 1_000,
        TimeUnit::MICROS => 1_000_000,
        TimeUnit::NANOS => SECOND,
    }
}

fn clock(seconds: i64, nanos: i64, out: &mut String) {
    for part in [seconds / 3600 % 24, seconds / 60 % 60, seconds % 60] {
        out.extend([char::from(b'0' + (part / 10) as u8), char::from(b'0' + (part % 10) as u8), ':']);
    }
    out.pop();
    if nanos > 0 {
        out.push('.');
        out.push_str(itoa::Buffer::new().format(SECOND + nanos)[1..].trim_end_matches('0'));
    }
}

fn decimal(unscaled: &str, scale: usize, out: &mut String) {
    let (sign, digits) = unscaled.split_at(usize::from(unscaled.starts_with('-')));
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    out.extend([sign, if whole.is_empty() { "0" } else { whole }, if scale > 0 { "." } else { "" }]);
    out.extend(std::iter::repeat_n('0', scale - fraction.len()).chain(fraction.chars()));
}

/// A physical type. Infinity and NaN are spelled as null.
pub(super) trait Spell {
    fn spell(&self, speller: &mut Speller, out: &mut String);
}

impl Spell for bool {
    fn spell(&self, _: &mut Speller, out: &mut String) {
        out.push_str(if *self { "true" } else { "false" });
    }
}

impl Spell for i32 {
    fn spell(&self, speller: &mut Speller, out: &mut String) {
        let unsigned = matches!(speller.meaning, Meaning::Unsigned);
        if unsigned { i64::from(*self as u32) } else { i64::from(*self) }.spell(speller, out);
    }
}

impl Spell for i64 {
    fn spell(&self, speller: &mut Speller, out: &mut String) {
        let nanos = |ticks: i64| self.rem_euclid(ticks) * (SECOND / ticks);
        match speller.meaning {
            Meaning::Unsigned => out.push_str(itoa::Buffer::new().format(*self as u64)),
            Meaning::Decimal(scale) => decimal(itoa::Buffer::new().format(*self), scale, out),
            Meaning::Date => speller.date(*self, out),
            Meaning::Timestamp(ticks) => speller.timestamp(self.div_euclid(ticks), nanos(ticks), out),
            Meaning::TimeOfDay(ticks) => clock(self.div_euclid(ticks).rem_euclid(DAY), nanos(ticks), out),
            _ => out.push_str(itoa::Buffer::new().format(*self)),
        }
    }
}

/// The timestamps of Spark and Hive.
impl Spell for Int96 {
    fn spell(&self, speller: &mut Speller, out: &mut String) {
        let nanos_of_day = u64::from(self.data()[1]) << 32 | u64::from(self.data()[0]);
        speller.timestamp(self.to_seconds(), (nanos_of_day % SECOND as u64) as i64, out);
    }
}

/// By its shortest spelling, so 0.1 stays 0.1.
impl Spell for f32 {
    fn spell(&self, _: &mut Speller, out: &mut String) {
        if self.is_finite() {
            out.push_str(zmij::Buffer::new().format_finite(*self));
        }
    }
}

impl Spell for f64 {
    fn spell(&self, _: &mut Speller, out: &mut String) {
        if self.is_finite() {
            out.push_str(zmij::Buffer::new().format_finite(*self));
        }
    }
}

impl Spell for FixedLenByteArray {
    fn spell(&self, speller: &mut Speller, out: &mut String) {
        ByteArray::spell(self, speller, out);
    }
}

impl Spell for ByteArray {
    fn spell(&self, speller: &mut Speller, out: &mut String) {
        let hex =
            |bytes: &[u8], out: &mut String| bytes.iter().for_each(|byte| _ = write!(out, "{byte:02x}"));
        match (speller.meaning, self.data()) {
            (Meaning::Decimal(scale), bytes) => decimal(&IBig::from_be_bytes(bytes).to_string(), scale, out),
            (Meaning::Uuid, bytes) if bytes.len() == 16 => {
                for part in [0..4, 4..6, 6..8, 8..10, 10..16] {
                    hex(&bytes[part], out);
                    out.push('-');
                }
                out.pop();
            }
            (Meaning::HalfFloat, &[low, high]) if high & 0x7c != 0x7c => {
                // Moved into a single's fields, the exponent is too small by the difference of the two biases.
                let bits = u32::from(high & 0x80) << 24 | u32::from_le_bytes([low, high & 0x7f, 0, 0]) << 13;
                f64::from(f32::from_bits(bits) * 2_f32.powi(127 - 15)).spell(speller, out);
            }
            (Meaning::HalfFloat, _) => {}
            (_, bytes) => match str::from_utf8(bytes) {
                Ok(text) => out.push_str(text),
                Err(_) => {
                    out.push_str("0x");
                    hex(bytes, out);
                }
            },
        }
    }
}
