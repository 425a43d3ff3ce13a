//! Who shares a burst.
//!
//! With b events in the burst, n in the window and g in the graphlet, k queries of t types each, and sc snapshots
//! created and sp propagated:
//!
//! ```text
//! shared = b n sp + sc k g t        not shared = k b n
//! ```

use std::time::Instant;

use crate::burst::Verdicts;
use crate::graphlet::Sharer;

/// What is known of a complete burst.
pub(crate) struct Outlook<'a> {
    pub verdicts: &'a Verdicts,
    /// The events in the window, the burst's among them.
    pub window: u64,
    /// The types of a query, on average.
    pub types: u64,
    /// The snapshots of older graphlets that the burst's expressions would carry on.
    pub inherited: u64,
    /// Whether a split lasts until the burst expires, as where a condition picks predecessors from older graphlets.
    pub splits_last: bool,
}

pub(crate) trait Optimiser {
    /// Keeps, of two or more candidates, those that share the burst. Every choice gives the same answers.
    fn choose(&mut self, outlook: &Outlook<'_>, candidates: &mut Vec<Sharer>);

    /// The decisions so far, and the nanoseconds that they took.
    fn effort(&self) -> (u64, u64) {
        (0, 0)
    }
}

/// Always shares.
pub(crate) struct Static;

impl Optimiser for Static {
    fn choose(&mut self, _: &Outlook<'_>, _: &mut Vec<Sharer>) {}
}

/// Shares where the cost model sees a benefit.
#[derive(Default)]
pub(crate) struct Dynamic {
    decisions: u64,
    nanos: u64,
}

impl Optimiser for Dynamic {
    fn choose(&mut self, outlook: &Outlook<'_>, candidates: &mut Vec<Sharer>) {
        let clock = Instant::now();
        outlook.choose(candidates);
        self.decisions += 1;
        self.nanos += clock.elapsed().as_nanos() as u64;
    }

    fn effort(&self) -> (u64, u64) {
        (self.decisions, self.nanos)
    }
}

impl Outlook<'_> {
    /// Queries that cause no snapshot stay together. Each other one joins them if sharing would pay with its
    /// snapshots alone. If all who joined are too costly together they go again, and the rest share if that pays.
    fn choose(&self, candidates: &mut Vec<Sharer>) {
        let (caused, queries) = (self.snapshots_caused(candidates), candidates.len());
        candidates.retain(|sharer| self.pays(queries, caused[sharer.member]));
        let causes_none = |sharer: &Sharer| caused[sharer.member] == 0;
        if !candidates.iter().all(causes_none)
            && !self.pays(candidates.len(), self.event_snapshots(candidates))
        {
            candidates.retain(causes_none);
        }
        if !self.pays(candidates.len(), 0) {
            candidates.clear();
        }
    }

    /// For each member, the events at which it departs from most of the regular candidates.
    fn snapshots_caused(&self, candidates: &[Sharer]) -> Vec<u64> {
        let mut caused = vec![0; candidates.last().map_or(0, |last| last.member + 1)];
        let regular = || candidates.iter().filter(|sharer| !sharer.is_irregular).map(|sharer| sharer.member);
        for verdicts in self.verdicts.iter().filter(|verdicts| verdicts.contains(&false)) {
            let usual = regular().map(|member| if verdicts[member] { 1 } else { -1 }).sum::<i64>() >= 0;
            regular().for_each(|member| caused[member] += u64::from(verdicts[member] != usual));
        }
        for sharer in candidates.iter().filter(|sharer| sharer.is_irregular) {
            caused[sharer.member] = self.verdicts.iter().len() as u64;
        }
        caused
    }

    /// The event snapshots that these queries need together.
    fn event_snapshots(&self, sharers: &[Sharer]) -> u64 {
        let differ = |verdicts: &&[bool]| {
            let accepts = |sharer: &Sharer| verdicts[sharer.member];
            sharers.iter().any(accepts)
                && sharers.iter().any(|sharer| sharer.is_irregular || !accepts(sharer))
        };
        self.verdicts.iter().filter(differ).count() as u64
    }

    fn pays(&self, queries: usize, event_snapshots: u64) -> bool {
        let (burst, created) = (self.verdicts.iter().len() as u64, 1 + event_snapshots);
        let factors = Factors {
            burst,
            window: self.window,
            graphlet: burst,
            queries: queries as u64,
            types: self.types,
            created,
            propagated: self.inherited + created,
        };
        // A lasting split is judged by the long run, in which the terms with n outgrow the other.
        if self.splits_last {
            factors.propagated < factors.queries
        } else {
            factors.shared() < factors.not_shared()
        }
    }
}

/// The letters of the cost model.
#[derive(Clone, Copy)]
struct Factors {
    burst: u64,
    window: u64,
    graphlet: u64,
    queries: u64,
    types: u64,
    created: u64,
    propagated: u64,
}

fn product<const N: usize>(factors: [u64; N]) -> f64 {
    factors.into_iter().map(|factor| factor as f64).product()
}

impl Factors {
    fn shared(self) -> f64 {
        product([self.burst, self.window, self.propagated])
            + product([self.created, self.queries, self.graphlet, self.types])
    }

    fn not_shared(self) -> f64 {
        product([self.queries, self.burst, self.window])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_three_decisions_of_the_talk_share_split_and_merge() {
        let costs = |window, graphlet, propagated| {
            let factors =
                Factors { burst: 4, window, graphlet, queries: 2, types: 2, created: 1, propagated };
            (factors.shared(), factors.not_shared())
        };
        assert_eq!(costs(7, 4, 1), (44.0, 56.0));
        assert_eq!(costs(11, 8, 2), (120.0, 88.0));
        assert_eq!(costs(15, 4, 1), (76.0, 120.0));
    }

    /// Who shares, when each text is a query's verdicts on the events of a burst.
    fn sharers(window: u64, accepted: &[&str]) -> Vec<usize> {
        let mut verdicts = Verdicts::new(accepted.len());
        for event in 0..accepted[0].len() {
            verdicts.push(accepted.iter().map(|query| query.as_bytes()[event] == b'y'));
        }
        let mut candidates =
            (0..accepted.len()).map(|member| Sharer { member, is_irregular: false }).collect();
        Outlook { verdicts: &verdicts, window, types: 2, inherited: 0, splits_last: false }
            .choose(&mut candidates);
        candidates.iter().map(|sharer| sharer.member).collect()
    }

    #[test]
    fn a_subset_shares_where_the_whole_would_not_pay() {
        assert_eq!(sharers(7, &["yyyy", "yyyy"]), [0, 1]);
        assert_eq!(sharers(11, &["yyyy", "ynyy"]), [0; 0]);
        assert_eq!(sharers(99, &["yyyy", "ynyy", "yyyy", "nnyn"]), [0, 1, 2]);
        assert_eq!(sharers(99, &["yyyy", "ynny", "yyyy", "nyyn"]), [0, 2]);
    }
}
