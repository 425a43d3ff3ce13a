//! Reading events from CSV, JSON Lines or Parquet, in a file or a pipe.
//!
//! Open a [`Source`], check the queries against its [`Schema`], and ask for the [`Events`] in their [`Layout`]:
//!
//! ```
//! use trendagg_core::Layout;
//! use trendagg_workloads::read::{Order, ReadOptions, Source, Step};
//!
//! let source = Source::from_reader("time,type\n2,B\n1,A\n".as_bytes(), &ReadOptions::default())?;
//! let mut events = source.events(&Layout::default(), Order::Sorted)?;
//! while let Step::Events { batch, .. } = events.step()? {
//!     assert_eq!(batch.lines, [3, 2]);
//! }
//! # Ok::<(), trendagg_core::Error>(())
//! ```
//!
//! Text passes through `bytes`, `lines`, a format that finds the `cells`, `convert`, and `order`.

mod bytes;
mod cells;
mod chunks;
mod convert;
mod csv;
mod dates;
mod digits;
mod findings;
mod jsonl;
mod lines;
mod options;
mod order;
mod parquet;
mod records;
#[cfg(test)]
mod tests;
mod tiles;
mod times;
mod types;
mod values;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use trendagg_core::{Batch, Error, Layout, Result, Schema};

use self::bytes::{Content, Progress, unreadable};
pub use self::chunks::Chunks;
use self::csv::{CsvRecords, Dialect};
pub use self::findings::Findings;
use self::jsonl::{JsonRecords, Members};
use self::lines::Lines;
pub use self::options::{DecimalMark, ReadOptions};
pub use self::order::{Events, Lateness, Order, Step};
use self::parquet::{ParquetRecords, Table};
use self::records::Records;
pub use self::times::TimeStyle;

/// A file or pipe of events, read as far as its first event.
pub struct Source {
    format: Format,
    schema: Schema,
    style: TimeStyle,
    options: ReadOptions,
    /// The path and size of a regular file.
    file: Option<(PathBuf, u64)>,
    /// Where the text starts, if the bytes are the text.
    verbatim_from: Option<u64>,
    progress: Progress,
}

enum Format {
    Csv(Lines, Dialect),
    Json(Lines, Members),
    /// With the size of the file, if it is read in place.
    Parquet(Table, Option<u64>),
}

impl Source {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self> {
        if path == Path::new("-") {
            return Self::from_reader(io::stdin(), options);
        }
        let file = File::open(path).map_err(unreadable)?;
        let facts = file.metadata().map_err(unreadable)?;
        Self::new(file, facts.is_file().then(|| (path.to_owned(), facts.len())), options)
    }

    /// Opens a stream, which is treated as a pipe.
    pub fn from_reader(reader: impl Read + Send + 'static, options: &ReadOptions) -> Result<Self> {
        Self::new(reader, None, options)
    }

    fn new(
        bytes: impl Read + Send + 'static,
        file: Option<(PathBuf, u64)>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let progress = Progress::default();
        let content = Content::of(progress.watch(bytes))?;
        let verbatim_from = content.verbatim_from(options.encoding.as_deref());
        let format = match &file {
            _ if content.magic != parquet::MAGIC => Format::of_text(content, options)?,
            Some((path, size)) if !content.compressed => {
                Format::Parquet(Table::open(File::open(path).map_err(unreadable)?, options)?, Some(*size))
            }
            _ => Format::Parquet(Table::open(content.spool()?, options)?, None),
        };
        let (names, style) = match &format {
            Format::Csv(_, dialect) => (&dialect.names, dialect.style),
            Format::Json(_, members) => (&members.names, members.style),
            Format::Parquet(table, _) => (&table.names, table.style),
        };
        let schema = Schema {
            columns: names.iter().filter(|name| !name.is_empty()).cloned().collect(),
            time: names[options.time_column(names)?].clone(),
            open: matches!(format, Format::Json(..)),
        };
        Ok(Self { format, schema, style, options: options.clone(), file, verbatim_from, progress })
    }

    /// The attributes that queries may name.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Whether times are dates or numbers.
    pub fn time_style(&self) -> TimeStyle {
        self.style
    }

    /// The bytes in a regular file. A pipe has no size, and cannot be opened again.
    pub fn size(&self) -> Option<u64> {
        self.file.as_ref().map(|file| file.1)
    }

    /// Starts to read the events, with the layout's types and fields.
    pub fn events(self, layout: &Layout, order: Order) -> Result<Events> {
        let late_file = match &order {
            Order::Reordered(lateness) | Order::Arrival(lateness) => lateness.file.as_ref(),
            Order::Checked | Order::Sorted => None,
        };
        if let (Some(late), Some((path, _))) = (late_file, &self.file)
            && late.canonicalize().is_ok_and(|late| path.canonicalize().is_ok_and(|path| path == late))
        {
            return Err(Error::input(
                "--late-events would overwrite the events themselves; name another file",
            ));
        }
        let options = &self.options;
        let records: Box<dyn Records> = match self.format {
            Format::Csv(lines, dialect) => Box::new(CsvRecords::new(lines, dialect, options, layout)?),
            Format::Json(lines, members) => Box::new(JsonRecords::new(lines, &members, options, layout)?),
            Format::Parquet(table, size) => {
                let progress = size.map(|size| (self.progress.clone(), size));
                Box::new(ParquetRecords::new(table, options, layout, late_file.is_some(), progress)?)
            }
        };
        Events::new(records, layout.fields.len(), order, self.file.is_some(), self.progress)
    }

    /// Whether this is a regular file of CSV or JSON Lines, in UTF-8 and not compressed.
    pub fn has_chunks(&self) -> bool {
        self.extent().is_some()
    }

    /// Divides the events into chunks of about this many bytes, if the source [has chunks](Self::has_chunks).
    pub fn chunks(self, layout: &Layout, bytes: u64) -> Result<Chunks> {
        let (path, start, end) =
            self.extent().ok_or_else(|| Error::input("this input cannot be read in chunks"))?;
        let (file, probed) = (File::open(path).map_err(unreadable)?, Batch::new(layout.fields.len()));
        Ok(Chunks {
            file,
            start,
            end,
            distance: bytes.max(1),
            probed,
            events: self.events(layout, Order::Checked)?,
        })
    }

    /// The file, and where its events start and end, if its bytes are their text.
    fn extent(&self) -> Option<(&Path, u64, u64)> {
        let (Format::Csv(lines, _) | Format::Json(lines, _)) = &self.format else { return None };
        let (path, size) = self.file.as_ref()?;
        Some((path, self.verbatim_from? + lines.offset(), *size))
    }

    /// Reads all events into one batch, in order of time.
    pub fn read_all(self, layout: &Layout) -> Result<Batch> {
        let (mut events, mut all) = (self.events(layout, Order::Sorted)?, Batch::new(layout.fields.len()));
        while let Step::Events { batch, .. } = events.step()? {
            all.extend_from(batch, 0..batch.len());
        }
        Ok(all)
    }
}

impl Format {
    fn of_text(content: Content, options: &ReadOptions) -> Result<Self> {
        let mut lines = Lines::new(content.decode(options.encoding.as_deref())?, options.line_limit());
        while lines.line() <= options.skip_lines && lines.skip()? {}
        Ok(match Members::read(&mut lines, options)? {
            Some(members) => Self::Json(lines, members),
            None => {
                let dialect = Dialect::read(&mut lines, options)?;
                Self::Csv(lines, dialect)
            }
        })
    }
}
