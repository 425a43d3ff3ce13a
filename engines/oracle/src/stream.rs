//! The events that one query may still need, and the windows over them.

use std::collections::VecDeque;

use trendagg_core::{Batch, Layout, Result, Time, Value, Window, Windows};
use trendagg_query::{Aggregate, InBatch, Kept, Query, Semantics, VarId};

pub(crate) struct Event {
    /// Its place in the input.
    pub(crate) number: usize,
    pub(crate) time: Time,
    pub(crate) attributes: Kept,
    /// The variables whose type and own conditions it passes.
    pub(crate) variables: Vec<VarId>,
    /// For each aggregate, what it takes from this event where that is bound to its variable.
    pub(crate) inputs: Vec<Value>,
}

pub(crate) struct Stream {
    windows: Windows,
    events: VecDeque<Event>,
    seen: usize,
    /// Every window that starts before this has been answered.
    answered_before: i128,
}

impl Stream {
    pub(crate) fn new(query: &Query) -> Self {
        Self { windows: query.windows, events: VecDeque::new(), seen: 0, answered_before: i128::MIN }
    }

    pub(crate) fn kept(&self) -> usize {
        self.events.len()
    }

    pub(crate) fn push(&mut self, query: &Query, layout: &Layout, batch: &Batch) -> Result<()> {
        for row in 0..batch.len() {
            let variables = variables(query, layout, InBatch(batch, row))?;
            if variables.is_empty() && query.semantics != Semantics::Contiguous {
                continue;
            }
            let input = |aggregate: &Aggregate| match aggregate {
                Aggregate::Of(_, variable, expr) if variables.contains(variable) => {
                    expr.number(&InBatch(batch, row), layout)
                }
                _ => Ok(Value::Null),
            };
            let inputs = query.aggregates.iter().map(input).collect::<Result<_>>()?;
            let attributes = Kept::from(InBatch(batch, row));
            if query.equivalence.iter().all(|&column| !attributes.values[column].is_null()) {
                self.events.push_back(Event {
                    number: self.seen + row,
                    time: batch.times[row],
                    attributes,
                    variables,
                    inputs,
                });
            }
        }
        self.seen += batch.len();
        Ok(())
    }

    /// The next window that holds an event and ends by `end`, with its events.
    pub(crate) fn next_window(&mut self, end: i128) -> Option<(Window, impl Iterator<Item = &Event>)> {
        let window = loop {
            let oldest = i128::from(self.events.front()?.time);
            let window = self.first_unanswered_to_end_after(oldest);
            if window.start <= oldest {
                break window;
            }
            self.events.pop_front();
        };
        if window.end > end {
            return None;
        }
        self.answered_before = window.start + 1;
        Some((window, self.events.iter().take_while(move |event| i128::from(event.time) < window.end)))
    }

    fn first_unanswered_to_end_after(&self, time: i128) -> Window {
        let Windows::Sliding { size, slide, offset } = self.windows else {
            let is_answered = self.answered_before > Window::WHOLE.start;
            return if is_answered { Window { start: i128::MAX, end: i128::MAX } } else { Window::WHOLE };
        };
        let (size, slide, offset) = (i128::from(size), i128::from(slide), i128::from(offset));
        let earliest = self.answered_before.max(time - size + 1);
        let start = earliest + (offset - earliest).rem_euclid(slide);
        Window { start, end: start + size }
    }
}

fn variables(query: &Query, layout: &Layout, event: InBatch<'_>) -> Result<Vec<VarId>> {
    let mut passed = Vec::new();
    for (id, variable) in query.variables.iter().enumerate() {
        let mut passes = variable.event_type == event.0.types[event.1];
        for condition in &variable.conditions {
            passes = passes && condition.holds(&event, layout)?;
        }
        passed.extend(passes.then_some(id));
    }
    Ok(passed)
}
