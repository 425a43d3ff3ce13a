//! One column of one row group, decoded some rows at a time. The `parquet` crate undoes pages and dictionaries.

use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::file::reader::RowGroupReader;
use trendagg_core::Result;

use super::spell::{Spell, Speller};
use super::{damaged, guarded};

/// A column's reader with the values that it last read, whatever their physical type.
trait Values: Send {
    /// Replaces the values, appends their levels, and says how many rows that were.
    fn read(&mut self, rows: usize, defined: &mut Vec<i16>, repeated: &mut Vec<i16>) -> Result<usize>;
    fn spell(&self, value: usize, speller: &mut Speller, out: &mut String);
}

impl<T: DataType<T: Spell>> Values for (ColumnReaderImpl<T>, Vec<T::T>) {
    fn read(&mut self, rows: usize, defined: &mut Vec<i16>, repeated: &mut Vec<i16>) -> Result<usize> {
        self.1.clear();
        Ok(guarded(|| self.0.read_records(rows, Some(defined), Some(repeated), &mut self.1))?.0)
    }

    fn spell(&self, value: usize, speller: &mut Speller, out: &mut String) {
        self.1[value].spell(speller, out);
    }
}

pub(super) struct Leaf {
    values: Box<dyn Values>,
    speller: Speller,
    /// The definition level at which a value is present.
    present: i16,
    is_list: bool,
    /// Row `i` has the values from `starts[i]` to `starts[i + 1]`: none for a null, many in a list.
    starts: Vec<usize>,
}

impl Leaf {
    pub fn open(group: &dyn RowGroupReader, column: usize) -> Result<Self> {
        let values: Box<dyn Values> = match guarded(|| group.get_column_reader(column))? {
            ColumnReader::BoolColumnReader(reader) => Box::new((reader, Vec::new())),
            ColumnReader::Int32ColumnReader(reader) => Box::new((reader, Vec::new())),
            ColumnReader::Int64ColumnReader(reader) => Box::new((reader, Vec::new())),
            ColumnReader::Int96ColumnReader(reader) => Box::new((reader, Vec::new())),
            ColumnReader::FloatColumnReader(reader) => Box::new((reader, Vec::new())),
            ColumnReader::DoubleColumnReader(reader) => Box::new((reader, Vec::new())),
            ColumnReader::ByteArrayColumnReader(reader) => Box::new((reader, Vec::new())),
            ColumnReader::FixedLenByteArrayColumnReader(reader) => Box::new((reader, Vec::new())),
        };
        let column = group.metadata().column(column).column_descr();
        let (present, is_list) = (column.max_def_level(), column.max_rep_level() > 0);
        Ok(Self { values, speller: Speller::new(column), present, is_list, starts: Vec::new() })
    }

    pub fn decode(&mut self, rows: usize) -> Result<()> {
        let (mut defined, mut repeated) = (Vec::new(), Vec::new());
        let read = self.values.read(rows, &mut defined, &mut repeated)?;
        self.starts.clear();
        if self.present == 0 {
            self.starts.extend(0..=read);
        } else {
            let mut values = 0;
            for (place, &level) in defined.iter().enumerate() {
                if repeated.get(place).is_none_or(|&level| level == 0) {
                    self.starts.push(values);
                }
                values += usize::from(level == self.present);
            }
            self.starts.push(values);
        }
        if self.starts.len() == rows + 1 {
            Ok(())
        } else {
            Err(damaged("a column has fewer rows than its group"))
        }
    }

    /// Appends the cell of a row that was last decoded. A list is the text `[a,b]`.
    #[inline]
    pub fn spell(&mut self, row: usize, out: &mut String) {
        let values = self.starts[row]..self.starts[row + 1];
        for value in values.clone() {
            if self.is_list {
                out.push(if value == values.start { '[' } else { ',' });
            }
            self.values.spell(value, &mut self.speller, out);
        }
        if self.is_list && !values.is_empty() {
            out.push(']');
        }
    }
}
