//! Sorted runs of events, merged. Both the sort of a whole file and the buffer for late events are such a merge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use trendagg_core::{Batch, Result, Time};

use super::spill::Spill;

/// The events in a batch that a merge hands on, unless an instant has more.
const BATCH_EVENTS: usize = 4096;

/// The rest of a run: some events in memory, and perhaps more on disk.
#[derive(Default)]
struct Run {
    events: Batch,
    next: usize,
    on_disk: Range<u64>,
}

#[derive(Default)]
pub(super) struct Merge {
    runs: Vec<Run>,
    free: Vec<usize>,
    /// The next event of each run, by time and line, with the run's place.
    heads: BinaryHeap<Reverse<(Time, u64, usize)>>,
    spill: Spill,
}

/// The places of a batch's events, in order of time and then of arrival.
pub(super) fn by_time(batch: &Batch, events: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut keyed: Vec<_> = events.map(|event| (batch.times[event], event)).collect();
    keyed.sort_unstable();
    keyed.into_iter().map(|(_, event)| event).collect()
}

impl Merge {
    /// Adds these events of a batch, which are in order, as a run in memory.
    pub fn add(&mut self, batch: &Batch, sorted: &[usize]) {
        let mut events = Batch::new(batch.columns.len());
        events.extend_from(batch, sorted.iter().copied());
        self.insert(Run { events, ..Run::default() });
    }

    /// Likewise, as a run on disk.
    pub fn add_on_disk(&mut self, batch: &Batch, sorted: &[usize]) -> Result<()> {
        let mut run = Run {
            events: Batch::new(batch.columns.len()),
            next: 0,
            on_disk: self.spill.write(batch, sorted)?,
        };
        self.spill.read(&mut run.on_disk, &mut run.events)?;
        self.insert(run);
        Ok(())
    }

    fn insert(&mut self, run: Run) {
        if run.events.is_empty() {
            return;
        }
        let place = self.free.pop().unwrap_or_else(|| {
            self.runs.push(Run::default());
            self.runs.len() - 1
        });
        self.heads.push(Reverse((run.events.times[0], run.events.lines[0], place)));
        self.runs[place] = run;
    }

    /// The time of the earliest event.
    pub fn first(&self) -> Option<Time> {
        self.heads.peek().map(|head| head.0.0)
    }

    /// Moves the earliest events before `end` to `out`: about a batch of them, in whole instants.
    pub fn take_before(&mut self, end: Time, out: &mut Batch) -> Result<()> {
        while let Some(&Reverse((time, _, place))) = self.heads.peek()
            && time < end
            && (out.len() < BATCH_EVENTS || out.times.last() == Some(&time))
        {
            self.heads.pop();
            let rival =
                self.heads.peek().map_or((end, 0), |&Reverse((time, line, _))| (time, line).min((end, 0)));
            let Run { events, next, on_disk } = &mut self.runs[place];
            let most = events.len().min(*next + BATCH_EVENTS.saturating_sub(out.len()));
            let ahead =
                (*next + 1..most).take_while(|&event| (events.times[event], events.lines[event]) < rival);
            let taken = *next..*next + 1 + ahead.count();
            *next = taken.end;
            out.extend_from(events, taken);
            if *next == events.len() {
                *next = 0;
                self.spill.read(on_disk, events)?;
            }
            if events.is_empty() {
                self.runs[place] = Run::default();
                self.free.push(place);
            } else {
                self.heads.push(Reverse((events.times[*next], events.lines[*next], place)));
            }
        }
        Ok(())
    }
}
