//! What every format offers: events in the order in which they stand.

use std::io::{self, Write};

use trendagg_core::{Batch, Result};

use super::lines::Lines;
use super::types::TypeTable;

pub(super) trait Records: Send {
    /// Appends the next events, which may be none, and waits for no more than one line. False at the end.
    fn read(&mut self, batch: &mut Batch) -> Result<bool>;

    /// The text that is read, in a format that has one.
    fn lines(&mut self) -> Option<&mut Lines> {
        None
    }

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
