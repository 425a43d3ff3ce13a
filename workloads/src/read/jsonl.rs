//! JSON Lines: one object on each line. A dotted name reaches into nested objects.
//!
//! Only the used members are looked at. Their text goes into a table of cells, so a value means what it would in CSV.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Write};

use memchr::memchr;
use serde::Deserialize;
use serde::de::{self, Deserializer as _, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use trendagg_core::{Batch, Error, Layout, Result, fold_name};

use super::cells::CellBuffer;
use super::convert::{Converter, Places};
use super::lines::Lines;
use super::options::{ReadOptions, quote};
use super::records::Records;
use super::times::TimeStyle;
use super::types::TypeTable;
use super::values::{Commas, trim};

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
        let time = &values[options.time_column(&names)?];
        options.type_column(&names)?;
        Ok(Some(Self { style: TimeStyle::of(Some(trim(time)), options), names }))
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
            _ => out.push((format!("{prefix}{key}"), 0.to_string())),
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
        let mut picker =
            Picker { wanted: &self.wanted, found: vec![None; self.wanted.len()], path: String::new() };
        for (line, object) in
            (self.lines.line()..).zip(text.split_terminator(char::from(self.lines.newline())))
        {
            count += 1;
            if trim(object).is_empty() {
                continue;
            }
            picker.pick(object).map_err(|fault| malformed(line, object, &fault))?;
            for (found, occurred) in picker.found.iter_mut().zip(&mut self.occurred) {
                *occurred |= found.is_some();
                self.cells.push(&cell(found.take()).map_err(|fault| malformed(line, object, &fault))?);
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
        Some(json) if !json.contains('\\') => Ok(json[1..json.len() - 1].into()),
        Some(json) => serde_json::from_str(json).map(Cow::Owned),
    }
}

/// A member's name, borrowed unless it has escapes.
#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

/// Finds the wanted members of an object.
struct Picker<'a, 'text> {
    wanted: &'a [String],
    found: Vec<Option<&'text str>>,
    /// The folded names of the objects around the one being read, each with its dot.
    path: String,
}

impl<'text> Picker<'_, 'text> {
    fn pick(&mut self, object: &'text str) -> serde_json::Result<()> {
        let mut json = serde_json::Deserializer::from_str(object);
        json.deserialize_map(self)?;
        json.end()
    }
}

impl<'text> Visitor<'text> for &mut Picker<'_, 'text> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'text>>(self, mut members: A) -> Result<(), A::Error> {
        let depth = self.path.len();
        while let Some(Key(key)) = members.next_key()? {
            self.path.truncate(depth);
            if key.is_ascii() {
                self.path.extend(key.bytes().map(|byte| char::from(byte.to_ascii_lowercase())));
            } else {
                self.path.push_str(&fold_name(&key));
            }
            let place = self.wanted.iter().position(|name| *name == self.path);
            let is_around = |name: &String| {
                name.as_bytes().get(self.path.len()) == Some(&b'.') && name.starts_with(&self.path)
            };
            let is_around = self.wanted.iter().any(is_around);
            if place.is_none() && !is_around {
                members.next_value::<IgnoredAny>()?;
                continue;
            }
            let json = members.next_value::<&RawValue>()?.get();
            if place.is_some_and(|place| self.found[place].replace(json).is_some()) {
                return Err(de::Error::custom(format!("{} is given twice", quote(&self.path))));
            }
            if is_around && json.starts_with('{') {
                self.path.push('.');
                self.pick(json).map_err(de::Error::custom)?;
            }
        }
        self.path.truncate(depth);
        Ok(())
    }
}
