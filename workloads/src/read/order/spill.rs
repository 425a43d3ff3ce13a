//! Sorted runs on disk, in one unnamed temporary file that ends with the process.
//!
//! A run is a series of pages. Each is its length, then a few hundred events in [`pack`]ed form.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use trendagg_core::{Batch, Error, Result, TypeId, Value};

/// A merge holds one page of each run.
const PAGE_BYTES: usize = 16 << 10;

#[derive(Default)]
pub(super) struct Spill {
    file: Option<File>,
    page: Vec<u8>,
}

fn failed(cause: io::Error) -> Error {
    Error::input(format!(
        "the events are not in order, and sorting them in {} failed: {cause}; set TMPDIR to a folder with room",
        std::env::temp_dir().display()
    ))
}

impl Spill {
    /// Writes these events of a batch, and says where.
    pub fn write(&mut self, batch: &Batch, events: &[usize]) -> Result<Range<u64>> {
        let mut write = || {
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(tempfile::tempfile()?),
            };
            let start = file.seek(SeekFrom::End(0))?;
            let mut events = events.iter().peekable();
            while events.peek().is_some() {
                self.page.clear();
                while let Some(&event) = events.next_if(|_| self.page.len() < PAGE_BYTES) {
                    pack(batch, event, &mut self.page);
                }
                file.write_all(&self.page.len().to_ne_bytes())?;
                file.write_all(&self.page)?;
            }
            Ok(start..file.stream_position()?)
        };
        write().map_err(failed)
    }

    /// Replaces a batch's events with the run's next page, or with none at its end.
    pub fn read(&mut self, run: &mut Range<u64>, batch: &mut Batch) -> Result<()> {
        batch.truncate(0);
        let Some(file) = self.file.as_mut().filter(|_| !run.is_empty()) else { return Ok(()) };
        let mut read = || {
            file.seek(SeekFrom::Start(run.start))?;
            self.page.resize(usize::from_ne_bytes(take(file)?), 0);
            file.read_exact(&mut self.page)?;
            run.start += (size_of::<usize>() + self.page.len()) as u64;
            let mut page = &self.page[..];
            while !page.is_empty() {
                unpack(&mut page, batch)?;
            }
            Ok(())
        };
        read().map_err(failed)
    }
}

fn pack(batch: &Batch, event: usize, out: &mut Vec<u8>) {
    out.extend(batch.times[event].to_ne_bytes());
    out.extend(batch.types[event].to_ne_bytes());
    out.extend(batch.lines[event].to_ne_bytes());
    for column in &batch.columns {
        let value = column.get(event);
        let (tag, word, text) = match &*value {
            Value::Null => (b'n', 0, ""),
            Value::Int(number) => (b'i', *number as u64, ""),
            Value::Float(number) => (b'f', number.to_bits(), ""),
            Value::Text(text) => (b't', text.len() as u64, text.as_str()),
        };
        out.push(tag);
        out.extend(word.to_ne_bytes());
        out.extend(text.as_bytes());
    }
}

fn unpack(page: &mut &[u8], batch: &mut Batch) -> io::Result<()> {
    batch.times.push(i64::from_ne_bytes(take(page)?));
    batch.types.push(TypeId::from_ne_bytes(take(page)?));
    batch.lines.push(u64::from_ne_bytes(take(page)?));
    for column in &mut batch.columns {
        column.push(match (take(page)?, u64::from_ne_bytes(take(page)?)) {
            ([b'n'], _) => Value::Null,
            ([b'i'], word) => Value::Int(word as i64),
            ([b'f'], word) => Value::Float(f64::from_bits(word)),
            (_, len) => {
                let text = page.split_off(..len as usize).ok_or(io::ErrorKind::UnexpectedEof)?;
                str::from_utf8(text).map_err(io::Error::other)?.into()
            }
        });
    }
    Ok(())
}

#[inline]
fn take<const N: usize>(from: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    from.read_exact(&mut bytes).map(|()| bytes)
}
