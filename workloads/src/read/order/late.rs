//! Events that come too far behind the newest one: left out, counted, and written whole to a file.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use trendagg_core::{Batch, Duration, Error, Result, Time};

use crate::read::records::Records;

/// How far out of order events may come.
#[derive(Clone, Debug, Default)]
pub struct Lateness {
    /// An event more than this far behind the newest one before it is late.
    pub bound: Duration,
    /// Where late events are written, whole.
    pub file: Option<PathBuf>,
}

pub(super) struct LateFilter {
    bound: Duration,
    file: Option<(PathBuf, BufWriter<File>)>,
    newest: Time,
    pub count: u64,
}

fn unwritable(path: &Path, cause: io::Error) -> Error {
    Error::input(format!("the late events cannot be written to {}: {cause}", path.display()))
}

impl LateFilter {
    pub fn new(Lateness { bound, file }: Lateness, header: &str) -> Result<Self> {
        let create = |path: PathBuf| {
            let file =
                File::create(&path).and_then(|mut file| file.write_all(header.as_bytes()).map(|()| file));
            let file = BufWriter::new(file.map_err(|cause| unwritable(&path, cause))?);
            Ok::<_, Error>((path, file))
        };
        Ok(Self { bound, file: file.map(create).transpose()?, newest: Time::MIN, count: 0 })
    }

    /// The earliest time that is not late.
    pub fn watermark(&self) -> Time {
        self.newest.saturating_sub(self.bound)
    }

    /// The places of the events that are in time, in a batch that `records` has just read.
    pub fn in_time(&mut self, batch: &Batch, records: &mut dyn Records) -> Result<Vec<usize>> {
        let mut kept = Vec::with_capacity(batch.len());
        for (event, &time) in batch.times.iter().enumerate() {
            if time >= self.watermark() {
                self.newest = self.newest.max(time);
                kept.push(event);
            } else if let Some((path, file)) = &mut self.file {
                records.write_whole(batch.lines[event], file).map_err(|cause| unwritable(path, cause))?;
            }
        }
        self.count += (batch.len() - kept.len()) as u64;
        if let Some((path, file)) = &mut self.file {
            file.flush().map_err(|cause| unwritable(path, cause))?;
        }
        Ok(kept)
    }
}
