//! Parquet. Only the used columns are decoded, and a dotted name reaches into nested groups.
//!
//! Each value is spelled as a cell, so that it means what it would in CSV. An event's line is its row, from 1.

mod leaf;
mod spell;

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use parquet::file::reader::{FileReader, SerializedFileReader};
use trendagg_core::{Batch, Error, Layout, Result};

use self::leaf::Leaf;
use super::bytes::Progress;
use super::cells::CellBuffer;
use super::convert::{Converter, Places};
use super::lines::check_line_length;
use super::options::ReadOptions;
use super::records::Records;
use super::times::TimeStyle;
use super::types::TypeTable;
use super::values::{Commas, trim};

pub(super) const MAGIC: &[u8] = b"PAR1";
const BATCH_ROWS: usize = 2048;
const BATCH_BYTES: usize = 1 << 20;

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::input(format!("this Parquet file cannot be read, and may be cut short or damaged: {cause}"))
}

/// Runs part of the `parquet` crate, which panics on some damaged files. Such a panic is an error, and not printed.
fn guarded<T>(decode: impl FnOnce() -> parquet::errors::Result<T>) -> Result<T> {
    thread_local!(static GUARDED: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !GUARDED.get() {
                report(panic);
            }
        }));
    });
    GUARDED.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    GUARDED.set(false);
    outcome.map_err(|_| damaged("its parts do not agree"))?.map_err(damaged)
}

/// An open file, with what its footer and first row say.
pub(super) struct Table {
    file: SerializedFileReader<File>,
    pub names: Vec<String>,
    pub style: TimeStyle,
}

impl Table {
    pub fn open(file: File, options: &ReadOptions) -> Result<Self> {
        let file = guarded(|| SerializedFileReader::new(file))?;
        let columns = file.metadata().file_metadata().schema_descr().columns();
        let names: Vec<_> = columns.iter().map(|column| column.path().string()).collect();
        let time = options.time_column(&names)?;
        options.type_column(&names)?;
        let mut first = Cursor::new(vec![time]);
        let mut cell = String::new();
        if !first.advance(&file)?.is_empty() {
            first.leaves[0].spell(0, &mut cell);
        }
        Ok(Self {
            style: TimeStyle::of(&names[time], Some(trim(&cell)).filter(|cell| !cell.is_empty()), options),
            file,
            names,
        })
    }
}

/// Some columns, read side by side through the row groups.
struct Cursor {
    columns: Vec<usize>,
    leaves: Vec<Leaf>,
    next_group: usize,
    rows_left: usize,
    /// The decoded rows that were not yet used.
    unread: Range<usize>,
}

impl Cursor {
    fn new(columns: Vec<usize>) -> Self {
        Self { columns, leaves: Vec::new(), next_group: 0, rows_left: 0, unread: 0..0 }
    }

    /// The unread rows, after decoding more if there were none. They are none at the end.
    fn advance(&mut self, file: &SerializedFileReader<File>) -> Result<Range<usize>> {
        if !self.unread.is_empty() {
            return Ok(self.unread.clone());
        }
        while self.rows_left == 0 && self.next_group < file.num_row_groups() {
            let group = guarded(|| file.get_row_group(self.next_group))?;
            let leaves = self.columns.iter().map(|&column| Leaf::open(&*group, column));
            self.leaves = leaves.collect::<Result<_>>()?;
            self.rows_left = group.metadata().num_rows().try_into().map_err(damaged)?;
            self.next_group += 1;
        }
        let rows = self.rows_left.min(BATCH_ROWS);
        self.rows_left -= rows;
        self.leaves.iter_mut().try_for_each(|leaf| leaf.decode(rows))?;
        self.unread = 0..rows;
        Ok(0..rows)
    }
}

pub(super) struct ParquetRecords {
    table: Table,
    cursor: Cursor,
    converter: Converter,
    cells: CellBuffer,
    /// The lines of the last read.
    lines: Range<u64>,
    line_limit: usize,
    header: String,
    /// The share of the rows that were read is reported as that share of this many bytes.
    progress: Option<(Progress, u64)>,
}

impl ParquetRecords {
    /// With `whole`, all columns are decoded, so that late events can be written, as CSV.
    pub fn new(
        table: Table,
        options: &ReadOptions,
        layout: &Layout,
        whole: bool,
        progress: Option<(Progress, u64)>,
    ) -> Result<Self> {
        let all = Places::new(table.names.clone(), options, layout)?;
        let columns: Vec<_> = (0..table.names.len()).filter(|&column| whole || all.uses(column)).collect();
        let names: Vec<_> = columns.iter().map(|&column| table.names[column].clone()).collect();
        let mut header = Vec::new();
        write_row(names.iter().map(String::as_str), &mut header).map_err(damaged)?;
        Ok(Self {
            converter: Converter::new(
                Places::new(names, options, layout)?,
                options,
                layout,
                table.style,
                Commas::Text,
            ),
            table,
            cursor: Cursor::new(columns),
            cells: CellBuffer::default(),
            lines: 1..1,
            line_limit: options.line_limit(),
            header: String::from_utf8_lossy(&header).into(),
            progress,
        })
    }
}

fn write_row<'a>(cells: impl Iterator<Item = &'a str>, out: &mut dyn Write) -> io::Result<()> {
    let mut row = csv::Writer::from_writer(Vec::new());
    row.write_record(cells)?;
    out.write_all(&row.into_inner().map_err(|fault| fault.into_error())?)
}

impl Records for ParquetRecords {
    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        let decoded = self.cursor.advance(&self.table.file)?;
        self.cells.resize(0);
        for row in decoded.clone() {
            let start = self.cells.bytes();
            for leaf in &mut self.cursor.leaves {
                self.cells.push_with(|cell| leaf.spell(row, cell));
            }
            check_line_length(self.cells.bytes() - start, self.line_limit)?;
            self.cursor.unread.start += 1;
            if self.cells.bytes() > BATCH_BYTES {
                break;
            }
        }
        let rows = self.cursor.unread.start - decoded.start;
        self.lines = self.lines.end..self.lines.end + rows as u64;
        batch.lines.extend(self.lines.clone());
        self.converter.append(self.cells.table(self.cursor.columns.len()), batch)?;
        if let Some((progress, bytes)) = &self.progress {
            let share =
                (self.lines.end - 1) as f64 / self.table.file.metadata().file_metadata().num_rows() as f64;
            progress.set((share.min(1.0) * *bytes as f64) as u64);
        }
        Ok(rows > 0)
    }

    fn types(&self) -> &TypeTable {
        &self.converter.types
    }

    fn header(&self) -> &str {
        &self.header
    }

    fn write_whole(&mut self, line: u64, out: &mut dyn Write) -> io::Result<()> {
        let width = self.cursor.columns.len();
        write_row(self.cells.since((line - self.lines.start) as usize * width).take(width), out)
    }
}
