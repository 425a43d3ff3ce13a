//! From a record to its figures: lines over a sweep of sizes, rows over named cases, or violins.

use serde::{Deserialize, Serialize};

use crate::draw::axis::Axis;
use crate::draw::lines::{LineChart, Series};
use crate::draw::rows::{self, Row, Shown};
use crate::draw::{FAINT_INK, Picture, SMALL};
use crate::metric::{self, Unit};
use crate::record::distinct;
use crate::{Outcome, Point, Record, X};

/// One metric of an experiment, to be drawn once for each variant.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Figure {
    /// The metric.
    pub metric: String,
    /// The words on its axis, in place of the metric's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Whether to draw the whole distribution.
    #[serde(default)]
    pub violin: bool,
    /// The engines to draw; all of them if empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub engines: Vec<String>,
    /// The variants to draw; all of them if empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variants: Vec<String>,
}

/// A figure of one variant.
#[derive(Clone, Debug)]
pub struct Drawn {
    /// A name for its files, of letters, digits and hyphens.
    pub name: String,
    /// What it shows.
    pub caption: String,
    /// The picture.
    pub picture: Picture,
    /// Its numbers, header first.
    pub table: Vec<Vec<String>>,
    /// Its medians with their units, or outcomes, for each x and engine; header first.
    pub(crate) summary: Vec<Vec<String>>,
}

impl Record {
    /// All the record's figures.
    pub fn figures(&self) -> Vec<Drawn> {
        let mut drawn: Vec<Drawn> = Vec::new();
        for variant in distinct(self.points.iter().map(|point| &point.variant)) {
            for figure in &self.presentation.figures {
                let wanted = |names: &[String], name: &String| names.is_empty() || names.contains(name);
                let points = self.points.iter().filter(|point| point.variant == *variant);
                let points: Vec<_> = points.filter(|point| wanted(&figure.engines, &point.engine)).collect();
                if wanted(&figure.variants, variant) && !points.is_empty() {
                    let mut next = View { record: self, figure, variant, points }.draw();
                    if drawn.iter().any(|earlier| earlier.name == next.name) {
                        next.name = format!("{}-{}", next.name, drawn.len() + 1);
                    }
                    drawn.push(next);
                }
            }
        }
        drawn
    }
}

struct View<'a> {
    record: &'a Record,
    figure: &'a Figure,
    variant: &'a str,
    points: Vec<&'a Point>,
}

impl View<'_> {
    fn draw(&self) -> Drawn {
        let Figure { metric, label, violin, .. } = self.figure;
        let mut title = self.record.presentation.title.clone();
        if !self.variant.is_empty() {
            title = format!("{title} ({})", self.variant);
        }
        let label = label.clone().unwrap_or_else(|| metric::label(metric));
        let mut picture = Picture::titled(&title);
        let axis = Axis::for_values(&label, self.values(), Unit::of(metric));
        match self.points.iter().map(|point| size(point)).collect::<Option<Vec<_>>>() {
            Some(sizes) if !violin => self.lines(&mut picture, &distinct(sizes), axis),
            _ => rows::draw(&mut picture, &axis, &self.rows()),
        }
        picture.paragraph(&self.notes().join(" "), SMALL - 3.0, FAINT_INK);
        let name =
            [&self.record.name, self.variant, metric.trim_end_matches("_seconds").trim_end_matches("_bytes")];
        let name = name.join(" ").to_lowercase();
        let words: Vec<_> =
            name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let caption = format!("{title}: {label}");
        Drawn { name: words.join("-"), caption, picture, table: self.table(), summary: self.summary() }
    }

    fn engines(&self) -> Vec<&str> {
        distinct(self.points.iter().map(|point| point.engine.as_str()))
    }

    fn xs(&self) -> Vec<&X> {
        distinct(self.points.iter().map(|point| &point.x))
    }

    fn values(&self) -> Vec<f64> {
        let metric = &self.figure.metric;
        if self.figure.violin {
            let histograms = self.points.iter().filter_map(|point| point.histograms.get(metric));
            return histograms.flatten().map(|bucket| bucket.0).collect();
        }
        self.points.iter().filter_map(|point| point.samples.get(metric)).flatten().copied().collect()
    }

    fn lines(&self, picture: &mut Picture, sizes: &[f64], y: Axis) {
        let x = Axis::for_sweep(&self.record.presentation.x_label, sizes);
        let series = |engine: &str| {
            let own = self.points.iter().filter(|point| point.engine == engine);
            let own = own.filter_map(|point| Some((x.position(size(point)?), point)));
            let measured = own.clone().filter_map(|(at, point)| {
                let crate::Spread { low, median, high } = point.spread(&self.figure.metric)?;
                let [low, median, high] = [low, median, high].map(|value| y.position(value));
                Some((at, crate::Spread { low, median, high }))
            });
            let mut points: Vec<_> = measured.collect();
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            let exhausted = own.filter(|(_, point)| point.outcome.is_exhausted()).map(|(at, _)| at).collect();
            Series { name: engine.to_owned(), style: self.record.style(engine), points, exhausted }
        };
        let series = self.engines().into_iter().map(series);
        let series =
            series.filter(|series| !series.points.is_empty() || !series.exhausted.is_empty()).collect();
        LineChart { x, y, series, strip_below: self.figure.metric == "throughput" }.draw(picture);
    }

    fn rows(&self) -> Vec<Row<'_>> {
        let (metric, xs, mut rows) = (&self.figure.metric, self.xs(), Vec::new());
        for x in xs {
            rows.push(Row::Heading(match x {
                X::Name(name) => name.clone(),
                X::Number(size) => format!("{}: {size}", self.record.presentation.x_label),
            }));
            for point in self.points.iter().filter(|point| point.x == *x) {
                let shows = match (point.histograms.get(metric), point.spread(metric)) {
                    (Some(histogram), _) if self.figure.violin => Shown::Violin(histogram),
                    (_, Some(spread)) if !self.figure.violin => Shown::Point(spread, self.words(point)),
                    _ if point.outcome == Outcome::Measured => Shown::Nothing("no such metric"),
                    _ => Shown::Nothing(point.outcome.word()),
                };
                rows.push(Row::Engine {
                    name: &point.engine,
                    style: self.record.style(&point.engine),
                    shows,
                });
            }
        }
        rows
    }

    /// Says what is not drawn, so that no engine goes missing in silence.
    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::from_iter(self.figure.violin.then(|| rows::VIOLIN_KEY.to_owned()));
        let cause = |point: &Point| match point.outcome {
            Outcome::Measured if point.samples.contains_key(&self.figure.metric) || self.figure.violin => {
                None
            }
            Outcome::Measured => Some("Not measured".to_owned()),
            Outcome::Timeout(seconds) => Some(format!("Over {}", Unit::Seconds.show(seconds))),
            Outcome::OutOfMemory(bytes) => Some(format!("Over {}", Unit::Bytes.show(bytes as f64))),
            Outcome::Limit(_) => Some("At a stated limit".to_owned()),
            Outcome::Wrong(_) => Some("Wrong".to_owned()),
            Outcome::Declined(_) => Some("Declined".to_owned()),
            Outcome::Failed(_) => Some("Failed".to_owned()),
            Outcome::Skipped(_) => {
                let gave_up = |other: &&Point| other.engine == point.engine && other.outcome.is_exhausted();
                (!self.points.iter().any(gave_up)).then(|| "Skipped".to_owned())
            }
        };
        for known in distinct(self.points.iter().filter_map(|point| cause(point))) {
            let struck = self.points.iter().filter(|point| cause(point).as_ref() == Some(&known));
            notes.push(format!(
                "{known}: {}.",
                distinct(struck.map(|point| point.engine.as_str())).join(", ")
            ));
        }
        notes.extend(self.record.quick.then(|| "Quick sizes.".to_owned()));
        notes
    }

    fn words(&self, point: &Point) -> String {
        let metric = &self.figure.metric;
        let show = |value| Unit::of(metric).show(value);
        match (point.histograms.get(metric).filter(|_| self.figure.violin), point.spread(metric)) {
            (Some(histogram), _) => {
                [0.5, 0.999].map(|share| show(rows::quantile(histogram, share))).join(", p99.9 ")
            }
            (_, Some(spread)) => show(spread.median),
            _ if point.outcome == Outcome::Measured => String::new(),
            _ => point.outcome.word().to_owned(),
        }
    }

    fn summary(&self) -> Vec<Vec<String>> {
        let engines = self.engines();
        let header = [self.record.presentation.x_label.as_str()].into_iter().chain(engines.iter().copied());
        let row = |x: &X| {
            let cell =
                |engine: &&str| self.record.find(self.variant, x, engine).map(|point| self.words(point));
            [x.to_string()]
                .into_iter()
                .chain(engines.iter().map(|engine| cell(engine).unwrap_or_default()))
                .collect()
        };
        [header.map(str::to_owned).collect()].into_iter().chain(self.xs().into_iter().map(row)).collect()
    }

    fn table(&self) -> Vec<Vec<String>> {
        let metric = &self.figure.metric;
        let columns: &[&str] =
            if self.figure.violin { &["value", "count"] } else { &["median", "min", "max", "samples"] };
        let header = ["x", "engine", "outcome", "metric"].iter().chain(columns);
        let mut table = vec![header.map(|&name| name.to_owned()).collect()];
        for point in &self.points {
            let numbers: Vec<Vec<f64>> = match (point.histograms.get(metric), point.spread(metric)) {
                (Some(histogram), _) if self.figure.violin => {
                    histogram.iter().map(|&(value, count)| vec![value, count as f64]).collect()
                }
                (_, Some(spread)) if !self.figure.violin => {
                    vec![vec![spread.median, spread.low, spread.high, point.samples[metric].len() as f64]]
                }
                _ => vec![Vec::new()],
            };
            for numbers in numbers {
                let mut row = vec![
                    point.x.to_string(),
                    point.engine.clone(),
                    point.outcome.word().into(),
                    metric.clone(),
                ];
                row.extend(
                    (0..columns.len()).map(|at| numbers.get(at).map(f64::to_string).unwrap_or_default()),
                );
                table.push(row);
            }
        }
        table
    }
}

fn size(point: &Point) -> Option<f64> {
    match point.x {
        X::Number(size) => Some(size),
        X::Name(_) => None,
    }
}
