//! A plain file in chunks that can be read in any order, by workers that do not talk to each other.
//!
//! The file is marked at equal distances. A chunk starts at the first change of time after its mark, so that no instant
//! is divided, and is empty if the next mark comes sooner:
//!
//! ```text
//! times    1 1 2 3 3 3 4 4 4 4 4 4 4 4 4 5 6 6 7
//! marks    |       |       |       |       |
//! chunks   0           1                 3     4
//! ```
//!
//! A mark may lie within quotes. The chunk before it then ends with an open quote, which is an error, so a reader who
//! meets any error should read the file again from its top. That also gives the error its true line.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use trendagg_core::{Batch, Result};

use super::bytes::{Bytes, unreadable};
use super::findings::Findings;
use super::lines::Lines;
use super::order::Events;

/// The chunks of one file, from [`Source::chunks`](super::Source::chunks).
///
/// The [`Batch::lines`] of a chunk are not the file's, but rise through the file as those do. Times rise strictly from
/// one chunk to the next if the file is sorted, which the caller must check.
pub struct Chunks {
    pub(super) events: Events,
    pub(super) file: File,
    /// Where the first event starts, and the file ends.
    pub(super) start: u64,
    pub(super) end: u64,
    pub(super) distance: u64,
    pub(super) probed: Batch,
}

/// Reads that start small and double, since a change of time is mostly a line or two away.
struct Sips(Bytes, usize);

impl Read for Sips {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = buffer.len().min(self.1);
        self.1 = self.1.saturating_mul(2);
        self.0.read(&mut buffer[..len])
    }
}

impl Chunks {
    /// How many chunks there are.
    pub fn count(&self) -> u64 {
        self.end.saturating_sub(self.start).div_ceil(self.distance)
    }

    /// The events of one chunk, under [`Order::Checked`](super::Order::Checked).
    pub fn open(&mut self, chunk: u64) -> Result<&mut Events> {
        let start = self.start_of(chunk)?;
        let end = match start {
            Some(_) => {
                (chunk + 1..self.count()).find_map(|next| self.start_of(next).transpose()).transpose()?
            }
            None => None,
        };
        let (start, end) = (start.unwrap_or(self.end), end.unwrap_or(self.end));
        let bytes = self.bytes(start, end)?;
        self.lines().restart(bytes, start);
        self.events.restart();
        Ok(&mut self.events)
    }

    /// What the chunks read so far give cause to warn of.
    pub fn findings(&self) -> Findings {
        self.events.findings()
    }

    fn lines(&mut self) -> &mut Lines {
        self.events.records.lines().expect("only text comes in chunks")
    }

    fn bytes(&self, start: u64, end: u64) -> Result<Bytes> {
        let mut file = self.file.try_clone().map_err(unreadable)?;
        file.seek(SeekFrom::Start(start)).map_err(unreadable)?;
        Ok(Box::new(file.take(end.saturating_sub(start))))
    }

    fn start_of(&mut self, chunk: u64) -> Result<Option<u64>> {
        if chunk == 0 {
            return Ok(Some(self.start));
        }
        let mark = self.start + chunk * self.distance;
        let (bytes, next_mark) = (self.bytes(mark, self.end)?, mark + self.distance);
        self.lines().restart(Box::new(Sips(bytes, 256)), mark);
        self.lines().skip()?;
        let mut first = None;
        while self.lines().offset() < next_mark {
            self.probed.truncate(0);
            if !self.events.records.read(&mut self.probed)? {
                break;
            }
            let change = self.probed.times.iter().position(|&time| time != *first.get_or_insert(time));
            if let Some(line) = change.map(|event| self.probed.lines[event]) {
                self.lines().skip_to(line);
                return Ok(Some(self.lines().offset()).filter(|&start| start < next_mark));
            }
        }
        Ok(None)
    }
}
