//! Two records of one experiment, as ratios.

use crate::Record;
use crate::metric::{Unit, show_ratio};

/// A table, header first, of each point's `metric` in both records and the ratio of `new` to `old`.
///
/// The spread runs from the least to the greatest ratio of any two samples. A change is called only when the
/// spread leaves out 1. Points are paired by their place, so one whose workload has changed is not compared.
pub fn compare(old: &Record, new: &Record, metric: &str) -> Vec<Vec<String>> {
    let header = ["variant", "x", "engine", "old", "new", "new / old", "spread", "change"];
    let mut table = vec![header.map(str::to_owned).to_vec()];
    let gone = old.points.iter().filter(|point| new.find(&point.variant, &point.x, &point.engine).is_none());
    for point in new.points.iter().chain(gone) {
        let pair = [old, new].map(|record| record.find(&point.variant, &point.x, &point.engine));
        let spreads = pair.map(|point| point.and_then(|point| point.spread(metric)));
        let mut row = vec![point.variant.clone(), point.x.to_string(), point.engine.clone()];
        row.extend(pair.iter().zip(spreads).map(|side| match side {
            (_, Some(spread)) => Unit::of(metric).show(spread.median),
            (Some(point), None) if point.samples.is_empty() => point.outcome.word().to_owned(),
            _ => "absent".to_owned(),
        }));
        match (pair, spreads) {
            ([Some(a), Some(b)], _) if a.job != b.job => {
                row.extend(["", "", "another workload"].map(String::from))
            }
            (_, [Some(a), Some(b)]) if a.low > 0.0 => {
                let (low, high) = (b.low / a.high, b.high / a.low);
                let change = if low > 1.0 {
                    "higher"
                } else if high < 1.0 {
                    "lower"
                } else {
                    ""
                };
                let spread = format!("{} to {}", show_ratio(low), show_ratio(high));
                row.extend([show_ratio(b.median / a.median), spread, change.to_owned()]);
            }
            _ => row.resize(header.len(), String::new()),
        }
        table.push(row);
    }
    if table[1..].iter().all(|row| row[0].is_empty()) {
        table.iter_mut().for_each(|row| drop(row.remove(0)));
    }
    table
}
