//! A claim is a threshold on a ratio of medians. Its verdict follows from the record by one rule.

use serde::{Deserialize, Serialize};

use crate::metric::{Unit, show_ratio};
use crate::record::distinct;
use crate::{Outcome, Point, Record, X};

/// A statement, and the ratio `of / to` that tests it at each x of an experiment.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    /// Who makes it. Claims are listed by source.
    pub source: String,
    /// The statement.
    pub says: String,
    /// The engine in the numerator. Without one, the claim is not tested.
    pub of: Option<String>,
    /// The engine in the denominator. Without one, the value itself is tested.
    pub to: Option<String>,
    /// The metric, or else `seconds`.
    pub metric: Option<String>,
    /// The denominator's metric, where it differs.
    pub to_metric: Option<String>,
    /// The only x to test.
    pub at: Option<X>,
    /// The denominator's x, where it differs.
    pub to_at: Option<X>,
    /// The only variant to test.
    pub variant: Option<String>,
    /// The least value for which the claim holds.
    pub at_least: Option<f64>,
    /// The greatest value for which the claim holds.
    pub at_most: Option<f64>,
    /// Whether one point is enough, as for "up to".
    #[serde(default)]
    pub somewhere: bool,
    /// A weaker threshold, at which the claim holds in part.
    pub in_part: Option<f64>,
    /// What a reader should know besides.
    #[serde(default)]
    pub note: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Holds,
    HoldsInPart,
    DoesNotHold,
    NotTested,
}

impl Verdict {
    pub fn words(self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::HoldsInPart => "holds in part",
            Self::DoesNotHold => "does not hold",
            Self::NotTested => "not tested",
        }
    }
}

/// What is known of a value. The ends are equal unless a timeout left one open.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub low: f64,
    pub high: f64,
}

impl Bounds {
    pub fn of(point: &Point, metric: &str) -> Option<Self> {
        match point.outcome {
            Outcome::Timeout(limit) if metric == "seconds" => Some(Self { low: limit, high: f64::INFINITY }),
            _ => point.spread(metric).map(|spread| Self { low: spread.median, high: spread.median }),
        }
    }

    /// `None` where nothing follows, as from two timeouts.
    pub fn over(self, other: Self) -> Option<Self> {
        let ratio = Self { low: self.low / other.high, high: self.high / other.low };
        (ratio.low.is_finite() && (ratio.low > 0.0 || ratio.high.is_finite())).then_some(ratio)
    }

    fn known(self) -> f64 {
        if self.high.is_finite() { self.high } else { self.low }
    }

    fn words(self, show: &dyn Fn(f64) -> String) -> String {
        let sign = if self.low == self.high {
            ""
        } else if self.high.is_finite() {
            "< "
        } else {
            "> "
        };
        format!("{sign}{}", show(self.known()))
    }

    /// The least and the greatest of some values, as in `1.2 to > 300`.
    pub fn range(all: &[Self], show: &dyn Fn(f64) -> String) -> String {
        let order = |a: &&Self, b: &&Self| a.known().total_cmp(&b.known());
        let ends = [all.iter().min_by(order), all.iter().max_by(order)];
        distinct(ends.into_iter().flatten().map(|end| end.words(show))).join(" to ")
    }
}

/// A claim's verdict, with the measurement and the reason in words.
pub(crate) struct Finding {
    pub verdict: Verdict,
    pub measured: String,
    pub reason: String,
}

impl Claim {
    /// Refuses a claim that could not be judged.
    pub fn check(&self) -> Result<(), String> {
        match (&self.of, self.at_least.or(self.at_most)) {
            (Some(_), None) => Err("a claim with `of` needs `at_least` or `at_most`".into()),
            (None, _) if self.note.is_empty() => {
                Err("a claim needs `of`, or a `note` that says why it is not tested".into())
            }
            _ => Ok(()),
        }
    }

    fn metric(&self) -> &str {
        self.metric.as_deref().unwrap_or("seconds")
    }

    fn values(&self, record: &Record) -> Vec<Bounds> {
        let tested = record.points.iter().filter(|point| {
            Some(&point.engine) == self.of.as_ref()
                && self.at.as_ref().is_none_or(|at| *at == point.x)
                && self.variant.as_ref().is_none_or(|variant| *variant == point.variant)
        });
        let value = |point: &Point| {
            let above = Bounds::of(point, self.metric())?;
            let Some(to) = &self.to else { return Some(above) };
            let below = record.find(&point.variant, self.to_at.as_ref().unwrap_or(&point.x), to)?;
            above.over(Bounds::of(below, self.to_metric.as_deref().unwrap_or(self.metric()))?)
        };
        tested.filter_map(value).collect()
    }

    pub(crate) fn judge(&self, record: &Record) -> Finding {
        let values = self.values(record);
        let unit = Unit::of(self.metric());
        let show =
            |value| if self.to.is_some() { format!("{}×", show_ratio(value)) } else { unit.show(value) };
        let (least, most) = (self.at_least.unwrap_or(0.0), self.at_most.unwrap_or(f64::INFINITY));
        let meeting =
            |least, most| values.iter().filter(|value| value.low >= least && value.high <= most).count();
        let met = meeting(least, most);
        let missed = values.iter().filter(|value| value.high < least || value.low > most).count();
        let nearly = self.in_part.map_or(0, |weaker| meeting(least.min(weaker), most.max(weaker)));
        let verdict = match (met, missed) {
            (1.., _) if self.somewhere || missed == 0 => Verdict::Holds,
            _ if met + nearly > 0 => Verdict::HoldsInPart,
            (_, 0) => Verdict::NotTested,
            _ => Verdict::DoesNotHold,
        };
        let needed = match (self.at_least, self.at_most) {
            (Some(least), Some(most)) => format!("From {} to {}", show(least), show(most)),
            (Some(least), None) => format!("At least {}", show(least)),
            _ => format!("At most {}", show(most)),
        };
        let mut reason = match values.len() {
            0 if self.of.is_none() => String::new(),
            0 => "No point has the measurements.".to_owned(),
            1 if met + missed == 1 => format!("{needed} is {}.", if met == 1 { "met" } else { "missed" }),
            all => format!("{needed} is met at {met} of {all} points."),
        };
        if let hidden @ 1.. = values.len() - met - missed {
            reason += &format!(" At {hidden} the time limit leaves it open.");
        }
        if let (Some(weaker), 0, 1..) = (self.in_part, met, nearly) {
            reason += &format!(" The weaker {} is met at {nearly}.", show(weaker));
        }
        let mut measured = Bounds::range(&values, &show);
        if let Some(of) = self.of.as_ref().filter(|_| !values.is_empty()) {
            let ratio = |a: &str, b: Option<&String>| {
                distinct([a].into_iter().chain(b.map(String::as_str))).join(" / ")
            };
            let (engines, metrics) =
                (ratio(of, self.to.as_ref()), ratio(self.metric(), self.to_metric.as_ref()));
            measured += &format!(" ({engines}, {})", metrics.replace('_', " "));
        }
        Finding { verdict, measured, reason: format!("{reason} {}", self.note.trim()).trim().to_owned() }
    }
}
