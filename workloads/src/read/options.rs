//! What a user can say about a file of events. These are also the input flags of the command line.

use trendagg_core::{Duration, Error, Limits, Result, Schema, fold_name, unit_nanos};

const TYPE_NAMES: [&str; 3] = ["event_type", "event", "type"];

/// The character between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum DecimalMark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// How to read events. The default suits a file with a header and the usual column names.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Input", about = None, long_about = None)]
pub struct ReadOptions {
    /// The time column (default: the first present of time, timestamp, ts, datetime, date)
    #[arg(long, value_name = "COLUMN")]
    pub time: Option<String>,
    /// The column of event types (default: the first present of event_type, event, type)
    #[arg(long = "type", value_name = "COLUMN")]
    pub event_type: Option<String>,
    /// Give every event this type
    #[arg(long, value_name = "NAME", conflicts_with = "event_type")]
    pub type_name: Option<String>,
    /// The unit of numeric times (default: s)
    #[arg(long, value_name = "s|ms|us|ns", value_parser = parse_unit)]
    pub time_unit: Option<Duration>,
    /// How times are written, as for strftime: '%d/%m/%Y %H:%M'. ISO 8601 needs none
    #[arg(long, value_name = "FORMAT", conflicts_with = "time_unit")]
    pub time_format: Option<String>,
    /// The columns' names, for a file without a header
    #[arg(long, value_name = "A,B,C", value_delimiter = ',')]
    pub columns: Vec<String>,
    /// One more spelling of null; may be repeated
    #[arg(long = "null", value_name = "TEXT", allow_hyphen_values = true)]
    pub nulls: Vec<String>,
    /// The character between cells, or tab or space (default: found from the header)
    #[arg(long, value_name = "CHARACTER", value_parser = parse_separator)]
    pub separator: Option<u8>,
    /// The decimal mark; the other of the two then groups thousands
    #[arg(long, value_name = "MARK")]
    pub decimal: Option<DecimalMark>,
    /// The text's encoding, such as windows-1252 (default: UTF-8, or what a byte-order mark says)
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// Leave out this many lines at the top
    #[arg(long, value_name = "N", default_value_t, hide_default_value = true)]
    pub skip_lines: u64,
    /// Accept rows of the wrong length: missing cells are null, and extra ones are left out
    #[arg(long)]
    pub ragged: bool,
    /// The most bytes in one line of events (default: 16 MiB)
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MOST_LINE_BYTES))]
    pub max_line_bytes: Option<u64>,
}

/// Places in a block of lines are kept in 32 bits.
const MOST_LINE_BYTES: u64 = 1 << 30;

impl ReadOptions {
    pub(super) fn line_limit(&self) -> usize {
        self.max_line_bytes.unwrap_or(Limits::default().line_bytes).min(MOST_LINE_BYTES) as usize
    }

    /// The place of the time column among these names.
    pub(super) fn time_column(&self, names: &[String]) -> Result<usize> {
        find_role(names, self.time.as_deref(), &Schema::TIME_NAMES, "time", "name it with --time COLUMN")
    }

    /// The place of the type column among these names, unless all events have one type.
    pub(super) fn type_column(&self, names: &[String]) -> Result<Option<usize>> {
        if self.type_name.is_some() {
            return Ok(None);
        }
        let fix = "name it with --type COLUMN, or give all events one type with --type-name NAME";
        find_role(names, self.event_type.as_deref(), &TYPE_NAMES, "type", fix).map(Some)
    }
}

fn find_role(names: &[String], given: Option<&str>, usual: &[&str], role: &str, fix: &str) -> Result<usize> {
    let wanted = given.as_ref().map_or(usual, std::slice::from_ref);
    wanted.iter().find_map(|name| places_of(names, name).next()).ok_or_else(|| {
        let called = match wanted {
            [name] => format!("column `{name}`"),
            _ => format!("{role} column ({})", wanted.join(", ")),
        };
        Error::input(format!("there is no {called}; {fix}. The columns are {}", list_names(names)))
    })
}

fn places_of(names: &[String], name: &str) -> impl Iterator<Item = usize> {
    let name = fold_name(name.trim());
    (0..names.len()).filter(move |&place| fold_name(&names[place]) == name)
}

/// The place of the one column with this name, in any letter case.
pub(super) fn column_named(names: &[String], name: &str) -> Result<usize> {
    match places_of(names, name).collect::<Vec<_>>()[..] {
        [place] => Ok(place),
        [] => {
            Err(Error::input(format!("there is no column `{name}`. The columns are {}", list_names(names))))
        }
        [first, second, ..] => Err(Error::input(format!(
            "columns {} and {} are both called `{name}`; rename one, or name all with --columns",
            first + 1,
            second + 1
        ))),
    }
}

fn list_names(names: &[String]) -> String {
    const SHOWN: usize = 40;
    let shown: Vec<_> = names.iter().take(SHOWN).map(|name| quote(name)).collect();
    shown.join(", ") + if names.len() > SHOWN { " and more" } else { "" }
}

/// Part of a file as a message shows it: short, and without control characters.
pub(super) fn quote(text: &str) -> String {
    const SHOWN: usize = 60;
    let mut quoted = String::from("`");
    for letter in text.chars().take(SHOWN) {
        if letter.is_control() { quoted.extend(letter.escape_default()) } else { quoted.push(letter) }
    }
    quoted + if text.chars().nth(SHOWN).is_some() { "...`" } else { "`" }
}

fn parse_unit(text: &str) -> Result<Duration, &'static str> {
    unit_nanos(text).ok_or("the units are s, ms, us and ns")
}

fn parse_separator(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[separator] if !b"\"\r\n".contains(&separator) => Ok(separator),
        _ => Err("a separator is `tab`, `space` or one ASCII character other than a quote"),
    }
}
