//! The second step: the aggregates of one row, from the trends of its partitions.

use std::collections::BTreeSet;

use trendagg_core::{Cell, Exact, Number, Numbers, Value};
use trendagg_query::{Aggregate, Query, Statistic};

use crate::partition::Partition;
use crate::search::Found;

pub(crate) struct Tally {
    trends: u64,
    /// One for each aggregate.
    terms: Vec<Terms>,
}

/// The values that an aggregate has met in trends.
#[derive(Clone, Default)]
struct Terms {
    count: u64,
    sum: Exact,
    /// The distinct keys; or the one extreme so far.
    kept: BTreeSet<Value>,
}

impl Tally {
    pub(crate) fn new(query: &Query) -> Self {
        Self { trends: 0, terms: vec![Terms::default(); query.aggregates.len()] }
    }

    pub(crate) fn add(&mut self, query: &Query, partition: &Partition<'_>, found: &Found) {
        self.trends += found.trends;
        let used = partition.bindings.iter().zip(&found.uses).filter(|(_, uses)| **uses > 0);
        for (place, (aggregate, terms)) in query.aggregates.iter().zip(&mut self.terms).enumerate() {
            let of = |variable| used.clone().filter(move |(binding, _)| binding.variable == variable);
            match *aggregate {
                Aggregate::Trends => {}
                Aggregate::Events(variable) => terms.count += of(variable).map(|(_, uses)| uses).sum::<u64>(),
                Aggregate::Distinct(column) => {
                    terms.kept.insert(partition.bindings[0].event.attributes.values[column].clone());
                }
                Aggregate::Of(statistic, variable, _) => {
                    of(variable).for_each(|(binding, uses)| {
                        terms.add(statistic, &binding.event.inputs[place], *uses)
                    });
                }
            }
        }
    }

    pub(crate) fn cells(self, query: &Query, numbers: Numbers) -> impl Iterator<Item = Cell> {
        let total = move |number: Exact| match (numbers, number) {
            (Numbers::Float, number) => Exact::Float(number.to_wide()),
            // A sum that has cancelled is a plain zero in a row.
            (Numbers::Exact, Exact::Big(number)) => number.into(),
            (Numbers::Exact, number) => number,
        };
        query.aggregates.iter().zip(self.terms).map(move |(aggregate, terms)| match aggregate {
            Aggregate::Trends => Some(total(whole(self.trends))),
            Aggregate::Events(_) => Some(total(whole(terms.count))),
            Aggregate::Distinct(_) => Some(whole(terms.kept.len() as u64)),
            Aggregate::Of(..) if terms.count == 0 => None,
            Aggregate::Of(Statistic::Sum, ..) => Some(total(terms.sum)),
            Aggregate::Of(Statistic::Average, ..) => {
                Some(terms.sum.to_wide().over(whole(terms.count).to_wide()).into())
            }
            Aggregate::Of(Statistic::Least | Statistic::Greatest, ..) => match terms.kept.first()? {
                Value::Int(number) => Some(Exact::from(*number)),
                fraction => Exact::from_value(fraction),
            },
        })
    }
}

impl Terms {
    fn add(&mut self, statistic: Statistic, value: &Value, uses: u64) {
        let Some(number) = Exact::from_value(value) else { return };
        self.count += uses;
        if matches!(statistic, Statistic::Sum | Statistic::Average) {
            return self.sum.add_product(&number, &whole(uses));
        }
        self.kept.insert(value.clone());
        if self.kept.len() > 1 {
            if statistic == Statistic::Least {
                self.kept.pop_last()
            } else {
                self.kept.pop_first()
            };
        }
    }
}

/// What was counted one by one is far below 2^63.
fn whole(count: u64) -> Exact {
    Exact::from(count.cast_signed())
}
