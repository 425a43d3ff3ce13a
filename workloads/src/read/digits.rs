//! Numbers read eight digits at a time, in one 64-bit word.
//!
//! These are short cuts for the usual spellings. Each gives `None` for anything else, and also within a word's
//! length of the text's end; the caller then takes the general way.

use std::ops::Range;

use trendagg_core::Value;

pub(super) const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
const POWERS_OF_TEN: [u64; 10] =
    [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000, 1_000_000_000];

/// The eight bytes from `start`, the first one lowest.
#[inline]
pub(super) fn word(text: &[u8], start: usize) -> Option<u64> {
    Some(u64::from_le_bytes(text.get(start..start + 8)?.try_into().ok()?))
}

/// The top bit of the first byte that is above nine, and perhaps of later bytes.
#[inline]
pub(super) fn above_nine(word: u64) -> u64 {
    (word.wrapping_add(0x76 * EACH_BYTE) | word) & (0x80 * EACH_BYTE)
}

/// The value of one to eight digits.
#[inline]
fn short(text: &[u8], start: usize, len: usize) -> Option<u64> {
    let digits = (word(text, start)? ^ (0x30 * EACH_BYTE)) << (64 - 8 * len);
    if above_nine(digits) != 0 {
        return None;
    }
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some(fours.wrapping_mul(10_000 << 32 | 1) >> 32)
}

/// The value of one to nineteen digits.
#[inline(always)]
pub(super) fn unsigned(text: &[u8], Range { start, end }: Range<usize>) -> Option<u64> {
    match end - start {
        len @ 1..=8 => short(text, start, len),
        len @ 9..=16 => Some(short(text, start, len - 8)? * POWERS_OF_TEN[8] + short(text, end - 8, 8)?),
        len @ 17..=19 => {
            let high = short(text, start, len - 16)? * POWERS_OF_TEN[8] + short(text, end - 16, 8)?;
            Some(high * POWERS_OF_TEN[8] + short(text, end - 8, 8)?)
        }
        _ => None,
    }
}

/// Digits without a leading zero, which would make them an identifier.
#[inline(always)]
fn whole(text: &[u8], digits: Range<usize>) -> Option<i64> {
    let padded = (*text.get(digits.start)? == b'0') & (digits.len() > 1);
    if padded { None } else { unsigned(text, digits)?.try_into().ok() }
}

/// A whole number, perhaps negative.
#[inline(always)]
pub(super) fn integer(text: &[u8], cell: Range<usize>) -> Option<i64> {
    if *text.get(cell.start)? == b'-' && !cell.is_empty() {
        whole(text, cell.start + 1..cell.end).map(|number| -number)
    } else {
        whole(text, cell)
    }
}

/// The place of the first byte that is no digit, within sixteen bytes of `start`.
#[inline]
pub(super) fn end_of_digits(text: &[u8], start: usize) -> Option<usize> {
    [start, start + 8].into_iter().find_map(|start| {
        let others = above_nine(word(text, start)? ^ (0x30 * EACH_BYTE));
        (others != 0).then(|| start + others.trailing_zeros() as usize / 8)
    })
}

/// A whole number, or a fraction of at most fifteen digits.
#[inline(always)]
pub(super) fn number(text: &[u8], cell: Range<usize>) -> Option<Value> {
    let negative = *text.get(cell.start)? == b'-';
    let start = cell.start + usize::from(negative);
    let point = end_of_digits(text, start)?;
    if point >= cell.end {
        return integer(text, cell).map(Value::Int);
    }
    if text[point] != b'.' || cell.end - start > 16 {
        return None;
    }
    let (scale, whole) = (*POWERS_OF_TEN.get(cell.end - point - 1)? as i64, whole(text, start..point)?);
    let fraction = unsigned(text, point + 1..cell.end)? as i64;
    let sign = if negative { -1 } else { 1 };
    // Both operands are exact as doubles, so their quotient is the correctly rounded value.
    Some(match fraction {
        0 => Value::Int(sign * whole),
        _ => Value::Float((sign * (whole * scale + fraction)) as f64 / scale as f64),
    })
}

/// The digits after a decimal point, as billionths.
#[inline]
pub(super) fn billionths(text: &[u8], digits: Range<usize>) -> Option<i64> {
    let scale = POWERS_OF_TEN[9_usize.checked_sub(digits.len())?];
    Some((unsigned(text, digits)? * scale) as i64)
}
