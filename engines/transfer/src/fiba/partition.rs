//! One partition: its timeline, and under a qualified `GROUP-BY` one more for each value.

use std::collections::BTreeMap;

use trendagg_core::{Number, Time, Value};

use super::timeline::{Instants, Timeline};
use super::transfer::Transfers;

pub(super) struct Partition<N: Number> {
    /// Under a qualified `GROUP-BY`, no event here binds the qualified variable, and a new group starts as a copy.
    pub(super) base: Timeline<N>,
    pub(super) groups: BTreeMap<Vec<Value>, Group<N>>,
    /// The first window still to be answered that holds one of its instants.
    pub(super) due: Option<i64>,
}

pub(super) struct Group<N: Number> {
    pub(super) timeline: Timeline<N>,
    /// The time of the youngest event with this value. After that the group has no trend.
    pub(super) last_own: Time,
}

impl<N: Number> Partition<N> {
    pub(super) fn new(transfers: &Transfers<N>) -> Self {
        Self { base: Timeline::new(transfers), groups: BTreeMap::new(), due: None }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.base.is_empty() && self.groups.is_empty()
    }

    /// Moves in instants that concern the whole partition. A `watermark` asks for what is before it to be settled.
    pub(super) fn insert(
        &mut self,
        transfers: &Transfers<N>,
        instants: &mut Instants<N>,
        watermark: Option<Time>,
    ) {
        for group in self.groups.values_mut() {
            insert(&mut group.timeline, transfers, &mut instants.clone(), watermark);
        }
        insert(&mut self.base, transfers, instants, watermark);
    }

    /// Moves in instants that bind the qualified variable, with one value.
    pub(super) fn insert_own(
        &mut self,
        transfers: &Transfers<N>,
        value: &[Value],
        instants: &mut Instants<N>,
        watermark: Option<Time>,
    ) {
        let Some(&(last, _)) = instants.last() else { return };
        let group = match self.groups.get_mut(value) {
            Some(group) => group,
            None => (self.groups.entry(value.to_vec()))
                .or_insert(Group { timeline: self.base.clone(), last_own: last }),
        };
        group.last_own = group.last_own.max(last);
        insert(&mut group.timeline, transfers, instants, watermark);
    }

    /// The time of the first instant at or after `time`.
    pub(super) fn first_from(&self, time: Time) -> Option<Time> {
        let timelines = self.groups.values().map(|group| &group.timeline).chain([&self.base]);
        timelines.filter_map(|timeline| timeline.first_from(time)).min()
    }

    /// Forgets the instants up to and including `time`.
    pub(super) fn expire(&mut self, transfers: &Transfers<N>, time: Time) {
        self.base.expire(transfers, time);
        self.groups.retain(|_, group| group.last_own > time);
        self.groups.values_mut().for_each(|group| group.timeline.expire(transfers, time));
    }
}

fn insert<N: Number>(
    timeline: &mut Timeline<N>,
    transfers: &Transfers<N>,
    instants: &mut Instants<N>,
    watermark: Option<Time>,
) {
    timeline.insert(transfers, instants);
    if let Some(watermark) = watermark {
        timeline.settle(transfers, watermark);
    }
}
