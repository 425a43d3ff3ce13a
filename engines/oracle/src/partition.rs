//! A window's events, split into the sets over which the pattern is matched.

use foldhash::HashMap;
use trendagg_core::{Layout, Result, Time, Value};
use trendagg_query::{Query, VarId};

use crate::stream::Event;

/// One partition, with one value of the qualified grouping attributes.
pub(crate) struct Partition<'e> {
    /// The equivalence attributes, then the bare grouping attributes.
    pub(crate) key: Vec<&'e Value>,
    pub(crate) group: Vec<Value>,
    /// All that a trend could be made of, in order of time.
    pub(crate) bindings: Vec<Binding<'e>>,
}

/// An event as one of its variables.
#[derive(Clone, Copy)]
pub(crate) struct Binding<'e> {
    pub(crate) event: &'e Event,
    pub(crate) variable: VarId,
    pub(crate) time: Time,
    /// The time of the partition's next event of any type.
    pub(crate) next_time: Time,
    /// The place of the first binding with a later time.
    pub(crate) later: usize,
}

impl Binding<'_> {
    /// Whether the conditions between neighbours let `next` follow this.
    #[inline]
    pub(crate) fn may_precede(&self, next: &Self, query: &Query, layout: &Layout) -> Result<bool> {
        for link in &query.neighbours {
            if (link.earlier, link.later) == (self.variable, next.variable)
                && !link.condition.holds_between(&self.event.attributes, &next.event.attributes, layout)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

pub(crate) fn partitions<'e>(query: &Query, events: impl Iterator<Item = &'e Event>) -> Vec<Partition<'e>> {
    let bare = query.group_by.iter().filter(|key| key.variable.is_none()).map(|key| key.column);
    let columns: Vec<_> = query.equivalence.iter().copied().chain(bare).collect();
    let qualifier = query.qualified_variable();
    let group_of = |event: &'e Event| query.group_by.iter().map(|key| &event.attributes.values[key.column]);

    let mut all = Vec::new();
    for (key, events) in
        split(events, |event| columns.iter().map(|&column| &event.attributes.values[column]).collect())
    {
        let deciding = events.iter().filter(|event| qualifier.is_none_or(|id| event.variables.contains(&id)));
        for (group, _) in split(deciding.copied(), |event| group_of(event).collect()) {
            let is_in_group =
                |event: &'e Event, id| Some(id) != qualifier || group_of(event).eq(group.iter().copied());
            let bindings = bindings(&events, is_in_group);
            all.push(Partition { key: key.clone(), group: group.into_iter().cloned().collect(), bindings });
        }
    }
    all
}

/// The events with each key, in the order in which the keys first come, so that sums round alike in every run.
fn split<'e>(
    events: impl Iterator<Item = &'e Event>,
    key: impl Fn(&'e Event) -> Vec<&'e Value>,
) -> Vec<(Vec<&'e Value>, Vec<&'e Event>)> {
    let mut parts: HashMap<_, Vec<&Event>> = HashMap::default();
    events.for_each(|event| parts.entry(key(event)).or_default().push(event));
    let mut parts: Vec<_> = parts.into_iter().collect();
    parts.sort_by_key(|(_, events)| events[0].number);
    parts
}

fn bindings<'e>(events: &[&'e Event], is_in_group: impl Fn(&'e Event, VarId) -> bool) -> Vec<Binding<'e>> {
    let mut all: Vec<Binding<'e>> = Vec::new();
    let mut instants = events.chunk_by(|a, b| a.time == b.time).peekable();
    while let Some(tied) = instants.next() {
        let (first, next_time) = (all.len(), instants.peek().map_or(Time::MAX, |next| next[0].time));
        for &event in tied {
            let variables = event.variables.iter().filter(|&&variable| is_in_group(event, variable));
            all.extend(variables.map(|&variable| Binding {
                event,
                variable,
                time: event.time,
                next_time,
                later: 0,
            }));
        }
        let later = all.len();
        all[first..].iter_mut().for_each(|binding| binding.later = later);
    }
    all
}
