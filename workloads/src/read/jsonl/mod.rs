//! JSON Lines: one object on each line. A dotted name reaches into nested objects.
//!
//! Only the used members are looked at. Their text goes into a table of cells, so a value means what it would in CSV.

mod pick;
mod shape;

use std::borrow::Cow;
use std::io::{self, Write};

use memchr::{memchr, memchr_iter};
use trendagg_core::{Batch, Error, Layout, Result, fold_name};

use self::pick::pick;
use self::shape::Shape;
use super::cells::CellBuffer;
use super::convert::{Converter, Places};
use super::lines::Lines;
use super::options::{ReadOptions, quote};
use super::records::Records;
use super::times::TimeStyle;
use super::types::TypeTable;
use super::values::{Commas, trim};

/// Each shape is tried in turn, so a file of ever new ones must not add more.
const MOST_SHAPES: usize = 8;

/// What the first object says of the rest.
#[derive(Clone)]
pub(super) struct Members {
    pub names: Vec<String>,
    pub style: TimeStyle,
}

impl Members {
    /// Looks at the first line that is not empty. `None` means that this is no JSON.
    pub fn read(lines: &mut Lines, options: &ReadOptions) -> Result<Option<Self>> {
        let first = loop {
            if !lines.fill()? {
                return Ok(None);
            }
            let line = lines.block().split(|&byte| byte == lines.newline()).next().unwrap_or_default();
            if !line.trim_ascii().is_empty() {
                break lines.text()?[..line.len()].trim();
            }
            lines.skip()?;
        };
        if first.strip_prefix('[').is_some_and(|rest| rest.is_empty() || rest.trim_start().starts_with('{')) {
            let cause = "this is one JSON array, not JSON Lines; write one object on each line, as `jq -c '.[]'` does";
            return Err(Error::at_line(lines.line(), cause));
        }
        if !first.starts_with('{') || !options.columns.is_empty() || options.separator.is_some() {
            return Ok(None);
        }
        let mut members = Vec::new();
        flatten(
            "",
            serde_json::from_str(first).map_err(|fault| malformed(lines.line(), first, &fault))?,
            &mut members,
        );
        let (names, values): (Vec<_>, Vec<_>) = members.into_iter().unzip();
        let time = options.time_column(&names)?;
        options.type_column(&names)?;
        Ok(Some(Self { style: TimeStyle::of(&names[time], Some(trim(&values[time])), options), names }))
    }
}

fn flatten(
    prefix: &str,
    object: serde_json::Map<String, serde_json::Value>,
    out: &mut Vec<(String, String)>,
) {
    for (key, value) in object {
        match value {
            serde_json::Value::Object(inner) => flatten(&format!("{prefix}{key}."), inner, out),
            serde_json::Value::String(text) => out.push((format!("{prefix}{key}"), text)),
            other => out.push((format!("{prefix}{key}"), other.to_string())),
        }
    }
}

fn malformed(line: u64, text: &str, fault: &serde_json::Error) -> Error {
    let cause = fault.to_string().replace(" at line 1 column ", " at character ");
    Error::at_line(line, format!("{cause} in {}; each line must be one whole JSON object", quote(text)))
}

pub(super) struct JsonRecords {
    lines: Lines,
    converter: Converter,
    /// The used members' folded names: the columns of `cells`.
    wanted: Vec<String>,
    occurred: Vec<bool>,
    shapes: Vec<Shape>,
    cells: CellBuffer,
}

impl JsonRecords {
    pub fn new(lines: Lines, members: &Members, options: &ReadOptions, layout: &Layout) -> Result<Self> {
        let roles = [Some(options.time_column(&members.names)?), options.type_column(&members.names)?];
        let roles = roles.into_iter().flatten().map(|place| &members.names[place]);
        let (mut names, mut wanted) = (Vec::new(), Vec::new());
        for name in roles.chain(layout.fields.iter().map(|field| &field.name)) {
            if !wanted.contains(&fold_name(name)) {
                wanted.push(fold_name(name));
                names.push(name.clone());
            }
        }
        let places = Places::new(names, options, layout)?;
        Ok(Self {
            lines,
            converter: Converter::new(places, options, layout, members.style, Commas::Text),
            occurred: vec![false; wanted.len()],
            wanted,
            shapes: Vec::new(),
            cells: CellBuffer::default(),
        })
    }
}

impl Records for JsonRecords {
    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        if !self.lines.fill()? {
            return Ok(false);
        }
        self.cells.resize(0);
        let (text, mut count) = (self.lines.text()?, 0);
        let (mut found, mut path, mut start) = (vec![None; self.wanted.len()], String::new(), 0);
        for (line, end) in (self.lines.line()..).zip(memchr_iter(self.lines.newline(), text.as_bytes())) {
            let object = &text[std::mem::replace(&mut start, end + 1)..end];
            count += 1;
            if trim(object).is_empty() {
                continue;
            }
            if !self.shapes.iter().any(|shape| shape.pick(object, &mut found).is_some()) {
                pick(object, &self.wanted, &mut found, &mut path)
                    .map_err(|fault| malformed(line, object, &fault))?;
                if self.shapes.len() < MOST_SHAPES {
                    self.shapes.extend(Shape::of(object, &found));
                }
            }
            for (found, occurred) in found.iter().zip(&mut self.occurred) {
                *occurred |= found.is_some();
                self.cells.push(&cell(*found).map_err(|fault| malformed(line, object, &fault))?);
            }
            batch.lines.push(line);
        }
        self.lines.take(text.len(), count);
        self.converter.append(self.cells.table(self.wanted.len()), batch)?;
        Ok(true)
    }

    fn lines(&mut self) -> Option<&mut Lines> {
        Some(&mut self.lines)
    }

    fn types(&self) -> &TypeTable {
        &self.converter.types
    }

    fn missing_fields(&self) -> Vec<String> {
        let names = self.converter.places.names.iter().zip(&self.occurred);
        names.filter(|(_, occurred)| !**occurred).map(|(name, _)| name.clone()).collect()
    }

    fn write_whole(&mut self, line: u64, out: &mut dyn Write) -> io::Result<()> {
        self.lines.skip_to(line);
        let rest = self.lines.block();
        out.write_all(&rest[..memchr(self.lines.newline(), rest).map_or(0, |end| end + 1)])
    }
}

/// A member's JSON as a cell. An array or an object stays as it is written.
fn cell(json: Option<&str>) -> serde_json::Result<Cow<'_, str>> {
    match json {
        None | Some("null") => Ok("".into()),
        Some(json) if !json.starts_with('"') => Ok(json.into()),
        Some(json) if json.bytes().all(|byte| byte != b'\\') => Ok(json[1..json.len() - 1].into()),
        Some(json) => serde_json::from_str(json).map(Cow::Owned),
    }
}
