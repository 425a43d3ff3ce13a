//! What a metric's name says about it, and how its values are put into words.

/// A median with the least and the greatest sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    /// The least.
    pub low: f64,
    /// The median.
    pub median: f64,
    /// The greatest.
    pub high: f64,
}

impl Spread {
    /// `None` without samples.
    pub fn of(samples: &[f64]) -> Option<Self> {
        let mut sorted = samples.to_vec();
        sorted.sort_by(f64::total_cmp);
        let (&low, &high) = (sorted.first()?, sorted.last()?);
        Some(Self { low, median: sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2]), high })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    Seconds,
    Bytes,
    Count,
}

impl Unit {
    /// A metric's name ends in its unit.
    pub fn of(metric: &str) -> Self {
        match metric.rsplit('_').next() {
            Some("seconds") => Self::Seconds,
            Some("bytes") => Self::Bytes,
            _ => Self::Count,
        }
    }

    /// Three digits and a prefix: `1.25 ms`, `40 kB`, `3M`.
    pub fn show(self, value: f64) -> String {
        let (symbol, prefixes, least): (_, &[&str], _) = match self {
            Self::Seconds => ("s", &[" n", " µ", " m", " "], -3),
            Self::Bytes => ("B", &[" ", " k", " M", " G", " T"], 0),
            Self::Count => ("", &["", "k", "M", "G", "T"], 0),
        };
        let value = rounded(value);
        let thousands = if value == 0.0 { 0 } else { (value.abs().log10() / 3.0 + 1e-9).floor() as i32 };
        let thousands = thousands.clamp(least, least + prefixes.len() as i32 - 1);
        let scaled = rounded(value / 1000_f64.powi(thousands));
        if scaled != 0.0 && !(1e-4..1e6).contains(&scaled.abs()) {
            return format!("{value:e} {symbol}").trim_end().to_owned();
        }
        format!("{scaled}{}{symbol}", prefixes[(thousands - least) as usize])
    }
}

/// To three significant digits.
pub(crate) fn rounded(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}

/// Three significant digits, with commas between thousands.
pub(crate) fn show_ratio(ratio: f64) -> String {
    let mut text = rounded(ratio).to_string();
    let whole = text.find('.').unwrap_or(text.len());
    (1..whole)
        .rev()
        .filter(|place| (whole - place).is_multiple_of(3))
        .for_each(|place| text.insert(place, ','));
    text
}

/// The words on a metric's axis.
pub(crate) fn label(metric: &str) -> String {
    let known = match metric {
        "seconds" => "Time for the whole stream",
        "throughput" => "Throughput (events/s)",
        "latency_seconds" => "Latency per window (median)",
        "latency_mean_seconds" => "Latency per window (mean)",
        "latency_p99_seconds" => "Latency per window (p99)",
        "latency_worst_seconds" => "Latency per window (worst)",
        "delay_seconds" => "Delay from close to rows (median)",
        "delay_p99_seconds" => "Delay from close to rows (p99)",
        "delay_worst_seconds" => "Delay from close to rows (worst)",
        "heap_bytes" => "Peak heap",
        "resident_bytes" => "Peak resident memory",
        _ => {
            let mut words =
                metric.replace("_seconds", " time").replace("_bytes", " memory").replace('_', " ");
            words.get_mut(..1).map(str::make_ascii_uppercase);
            return words;
        }
    };
    known.to_owned()
}
