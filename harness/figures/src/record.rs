//! What one run of one experiment leaves behind: every sample, and where it was taken.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Claim, Figure, Spread, Style};

/// The record of one experiment.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// The format's version.
    pub version: u32,
    /// The experiment's name, which is its file's.
    pub name: String,
    /// Whether the experiment ran at its small sizes.
    pub quick: bool,
    /// The seed of its generators.
    pub seed: u32,
    /// The program and the machine.
    pub environment: Environment,
    /// How to show it.
    pub presentation: Presentation,
    /// The text of the experiment's file.
    pub definition: String,
    /// One for each variant, x and engine, in that order.
    pub points: Vec<Point>,
}

/// Where and with what a record was made.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Environment {
    /// The day, in UTC.
    pub date: String,
    /// The program's version and commit.
    pub commit: String,
    /// The compiler's version, and the profile.
    pub compiler: String,
    /// The processor, cores, memory and system.
    pub machine: String,
    /// Tells one build of the program from another, so that a run never resumes across two.
    pub build: String,
}

/// The words, figures and claims of an experiment.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Presentation {
    /// A few words.
    pub title: String,
    /// A paragraph on the workload.
    pub about: String,
    /// What x is, with its unit.
    pub x_label: String,
    /// The looks of those engines that have their own.
    pub styles: BTreeMap<String, Style>,
    /// What to draw.
    pub figures: Vec<Figure>,
    /// What to put to the test.
    pub claims: Vec<Claim>,
}

/// What an experiment varies: a size, or the name of a case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a number or a text")]
pub enum X {
    /// A size.
    Number(f64),
    /// A case.
    Name(String),
}

impl fmt::Display for X {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(out),
            Self::Name(name) => name.fmt(out),
        }
    }
}

/// Values, each with how often it was seen, in rising order.
pub type Histogram = Vec<(f64, u64)>;

/// One engine on one workload.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Point {
    /// The variant of the experiment; empty where it has only one.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub variant: String,
    /// The place in the sweep.
    pub x: X,
    /// The engine.
    pub engine: String,
    /// A digest of the workload and limits, by which a resumed run knows its points.
    pub job: String,
    /// How it ended.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// Who else gave the same answer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub confirmed_by: Vec<String>,
    /// For each metric, one value for each repeat.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub samples: BTreeMap<String, Vec<f64>>,
    /// For some metrics, the distribution over all repeats.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub histograms: BTreeMap<String, Histogram>,
}

/// How a point ended. Only the first has samples.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "outcome", content = "detail", rename_all = "kebab-case")]
pub enum Outcome {
    /// No other engine contradicted its answer, and it was timed.
    Measured,
    /// Its answer differs from the others', in this way.
    Wrong(String),
    /// One pass took more than these seconds.
    Timeout(f64),
    /// The process held more than these bytes.
    OutOfMemory(u64),
    /// The engine stopped at one of its stated limits.
    Limit(String),
    /// The engine does not answer such a workload.
    Declined(String),
    /// It was not tried, for this reason.
    Skipped(String),
    /// It ended with an error.
    Failed(String),
}

impl Outcome {
    /// Whether the workload was too large for the engine.
    pub fn is_exhausted(&self) -> bool {
        matches!(self, Self::Timeout(_) | Self::OutOfMemory(_) | Self::Limit(_))
    }

    /// A word or two.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Measured => "measured",
            Self::Wrong(_) => "wrong",
            Self::Timeout(_) => "timeout",
            Self::OutOfMemory(_) => "out of memory",
            Self::Limit(_) => "limit",
            Self::Declined(_) => "declined",
            Self::Skipped(_) => "skipped",
            Self::Failed(_) => "failed",
        }
    }

    /// The reason, where one is given in words.
    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Measured | Self::Timeout(_) | Self::OutOfMemory(_) => None,
            Self::Wrong(why)
            | Self::Limit(why)
            | Self::Declined(why)
            | Self::Skipped(why)
            | Self::Failed(why) => Some(why),
        }
    }
}

impl Point {
    /// The median and the extremes of a metric's samples.
    pub fn spread(&self, metric: &str) -> Option<Spread> {
        Spread::of(self.samples.get(metric)?)
    }
}

impl Record {
    /// The version that is written, and the only one that is read.
    pub const VERSION: u32 = 1;

    /// Reads a record, or says why the text is none.
    pub fn from_json(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let no_record = |error| format!("this is no record of `trendagg bench`: {error}");
        let Versioned { version } = serde_json::from_str(text).map_err(no_record)?;
        if version != Self::VERSION {
            return Err(format!(
                "the record has version {version}, and this program reads {}",
                Self::VERSION
            ));
        }
        serde_json::from_str(text).map_err(no_record)
    }

    /// JSON with one line for each point, so that two records differ line by line.
    pub fn to_json(&self) -> String {
        let plain = "a record is plain data";
        let head = serde_json::to_string_pretty(&Self { points: Vec::new(), ..self.clone() }).expect(plain);
        let points: Vec<_> =
            self.points.iter().map(|point| serde_json::to_string(point).expect(plain)).collect();
        let head = head.strip_suffix("]\n}").expect("the points come last");
        format!("{head}\n    {}\n  ]\n}}\n", points.join(",\n    "))
    }

    /// The point at this place.
    pub fn find(&self, variant: &str, x: &X, engine: &str) -> Option<&Point> {
        self.points.iter().find(|point| point.variant == variant && point.x == *x && point.engine == engine)
    }

    pub(crate) fn style(&self, engine: &str) -> Style {
        self.presentation.styles.get(engine).copied().unwrap_or_else(|| Style::of_name(engine))
    }
}

/// The distinct items, in the order in which they first come.
pub(crate) fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for item in items {
        if !seen.contains(&item) {
            seen.push(item);
        }
    }
    seen
}
