//! What every format offers: events in the order in which they stand.

use std::io::{self, Write};

use memchr::memchr;
use trendagg_core::{Batch, Result};

use super::lines::Lines;
use super::types::TypeTable;

pub(super) trait Records: Send {
    /// Appends the next events, which may be none, and waits for no more than one line. False at the end.
    fn read(&mut self, batch: &mut Batch) -> Result<bool>;

    /// The types met so far.
    fn types(&self) -> &TypeTable;

    /// The used attributes that no event had so far, in a format where events need not have all.
    fn missing_fields(&self) -> Vec<String> {
        Vec::new()
    }

    /// What a file of this source's rows starts with.
    fn header(&self) -> &str {
        ""
    }

    /// Writes an event of the last read with all its columns. Lines must be asked for in rising order.
    fn write_whole(&mut self, line: u64, out: &mut dyn Write) -> io::Result<()>;
}

/// Finds rising lines in one block, in one pass.
#[derive(Default)]
pub(super) struct WholeRows {
    bytes: usize,
    lines: u64,
}

impl WholeRows {
    /// The block from this line on.
    pub fn seek<'a>(&mut self, lines: &'a Lines, line: u64) -> &'a [u8] {
        while lines.line() + self.lines < line {
            self.bytes += memchr(lines.newline(), &lines.block()[self.bytes..]).map_or(0, |end| end + 1);
            self.lines += 1;
        }
        &lines.block()[self.bytes..]
    }
}
