//! What the report and the page of claims say, and in which order.

use crate::claim::Bounds;
use crate::document::{self, Block};
use crate::metric::show_ratio;
use crate::record::distinct;
use crate::{Outcome, Record};

const RULE: &str = "A claim is tested as a ratio of medians at each point of an experiment. It holds if every point \
    meets its threshold, or one point where it says \"up to\". It holds in part if only some points do, or if a \
    weaker threshold in the same direction is met. A ratio against a timeout is a bound, and is marked > or <.";

const BIASES: [&str; 7] = [
    "trendagg's authors wrote every engine here but the outside ones, and tuned their own the most. The published \
     engines are rebuilt from talks and partly from inference, so a verdict is about our version of an algorithm.",
    "All engines share one reader, one kind of number and one allocator. The papers compare programs that differ \
     in these too, mostly in Java, and their ratios include those differences.",
    "The papers' data and queries are not at hand. The workloads follow their descriptions, at sizes that a time \
     limit of seconds allows. A ratio that grows with size comes out smaller here than in a run of an hour.",
    "The same authors chose the workloads. Long bursts of one Kleene type suit transfer and Hamlet; the \
     experiments on real files are the check on that.",
    "An engine is timed on events that are already in memory, and pushed as fast as it takes them. No latency \
     includes queueing, reading or printing, except in the experiments on whole processes.",
    "Flink's matcher is driven directly, with no cluster, and times itself without the start of its JVM. Short \
     runs leave its compiler cold. Its memory is the heap that survives a collection at a window's end.",
    "There is one machine, and a slow point has few repeats. The bars show the least and the greatest sample, \
     not a confidence interval. A point's samples are taken in a row, so the bars miss a shared host's slow spells. \
     Two engines that run the same code, as transfer and auto do, show how large those are.",
];

/// One HTML page with the claims, figures and tables of these records.
pub fn report_html(records: &[Record]) -> String {
    let mut blocks = findings(records);
    for record in records {
        let shown = &record.presentation;
        blocks.push(Block::Heading(2, shown.title.clone()));
        blocks.push(Block::Paragraph(shown.about.clone()));
        blocks.push(Block::Figures(record.figures()));
        blocks.push(Block::Paragraph(checks(record)));
        let reasons = record.points.iter().filter_map(|point| {
            Some(format!("{}, {}: {}", point.engine, point.outcome.word(), point.outcome.reason()?))
        });
        blocks.push(Block::List(distinct(reasons)));
        blocks.push(Block::Listing("The experiment's file", record.definition.clone()));
    }
    blocks.extend(biases());
    document::html("trendagg benchmark report", &blocks)
}

/// The claims of these records, as a Markdown page.
pub fn claims_markdown(records: &[Record]) -> String {
    let blocks: Vec<_> = findings(records).into_iter().chain(biases()).collect();
    let page = document::markdown("Claims put to the test", &blocks);
    format!(
        "<!-- Written by `trendagg report --claims`. The claims stand in the experiments' files. -->\n\n{page}"
    )
}

fn biases() -> [Block; 2] {
    [Block::Heading(2, "This benchmark's biases".into()), Block::List(BIASES.map(String::from).into())]
}

fn findings(records: &[Record]) -> Vec<Block> {
    let setting = |record: &Record| {
        let (made, quick) = (&record.environment, if record.quick { ", at quick sizes" } else { "" });
        format!("Measured on {}{quick}: {}; {}; {}.", made.date, made.commit, made.compiler, made.machine)
    };
    let mut blocks: Vec<_> =
        distinct(records.iter().map(setting)).into_iter().map(Block::Paragraph).collect();
    let claims: Vec<_> = records
        .iter()
        .flat_map(|record| record.presentation.claims.iter().map(move |it| (record, it)))
        .collect();
    blocks.extend((!claims.is_empty()).then(|| Block::Paragraph(RULE.into())));
    for source in distinct(claims.iter().map(|(_, claim)| &claim.source)) {
        let mut table =
            vec![["claim", "experiment", "measured", "verdict", "reason"].map(String::from).to_vec()];
        for (record, claim) in claims.iter().filter(|(_, claim)| claim.source == *source) {
            let found = claim.judge(record);
            let verdict = found.verdict.words().to_owned();
            table.push(vec![claim.says.clone(), record.name.clone(), found.measured, verdict, found.reason]);
        }
        blocks.extend([Block::Heading(2, format!("Claims: {source}")), Block::Table(table)]);
    }
    blocks.extend(against_auto(records));
    blocks
}

/// Every engine's time as a multiple of `auto`'s, the points where it wins included.
fn against_auto(records: &[Record]) -> Vec<Block> {
    let header = ["experiment", "engine", "its time / auto's", "faster than auto at"];
    let mut table = vec![header.map(String::from).to_vec()];
    for record in records {
        for engine in distinct(record.points.iter().map(|point| &point.engine)) {
            let own = record.points.iter().filter(|point| point.engine == *engine && engine != "auto");
            let ratios: Vec<_> = own
                .filter_map(|point| {
                    let auto = Bounds::of(record.find(&point.variant, &point.x, "auto")?, "seconds")?;
                    Some((point, Bounds::of(point, "seconds")?.over(auto)?))
                })
                .collect();
            let wins = ratios.iter().filter(|(_, ratio)| ratio.high < 1.0).map(|(point, ratio)| {
                format!("{} {} ({})", point.variant, point.x, show_ratio(ratio.high)).trim().to_owned()
            });
            let wins = wins.collect::<Vec<_>>().join(", ");
            let range = Bounds::range(&ratios.iter().map(|ratio| ratio.1).collect::<Vec<_>>(), &show_ratio);
            table
                .extend((!ratios.is_empty()).then(|| vec![record.name.clone(), engine.clone(), range, wins]));
        }
    }
    if table.len() == 1 {
        return Vec::new();
    }
    let words = "The least and the greatest ratio over an experiment's points. Under 1, the engine is the faster. \
        Where auto chooses transfer, the row of transfer shows the noise.";
    vec![
        Block::Heading(2, "Each engine against auto".into()),
        Block::Paragraph(words.into()),
        Block::Table(table),
    ]
}

fn checks(record: &Record) -> String {
    let timed: Vec<_> = record.points.iter().filter(|point| point.outcome == Outcome::Measured).collect();
    let confirmed = timed.iter().filter(|point| !point.confirmed_by.is_empty()).count();
    format!(
        "{}: {} of {} points were timed, and a second implementation confirmed the answers of {confirmed}. Seed {}.",
        record.name,
        timed.len(),
        record.points.len(),
        record.seed
    )
}
