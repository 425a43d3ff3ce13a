//! The executor counts each segment once, as A-Seq would, and combines the counts for each query.
//!
//! At each start of a segment, a query notes the count of its prefix so far. Its count through the segment is then
//! the sum, over the segment's rows, of the note times the row's count:
//!
//! ```text
//! A, B, [C, D] on a1 b2 c3 a4 b5 c6 d7 d8        note of (A, B)   count of (C, D)
//!                                          c3          1                2
//!                                          c6          3                2          1*2 + 3*2 = 8
//! ```
//!
//! A note keeps apart the trends that expire at different times.

mod chains;
mod slots;

use std::collections::VecDeque;
use std::ops::Range;

use trendagg_aseq::{Bank, Lifetime, Start, Table};
use trendagg_core::{Counters, Number, Result, Settings};
use trendagg_plumbing::driver::{Algorithm, Event, Instant};
use trendagg_plumbing::{Sequence, Summary};
use trendagg_query::Query;

use self::chains::{Chains, LinkId};
use crate::Candidate;

/// The trends of a prefix, by rising lifetime.
type Note<N> = Vec<(Lifetime, Summary<N>)>;

#[derive(Clone)]
pub(crate) struct Partition<N> {
    /// For each segment.
    tables: Vec<Table<N>>,
    /// For each link that takes notes, one for each row of its segment.
    notes: Vec<VecDeque<Note<N>>>,
}

pub(crate) struct Executor<N> {
    chains: Chains,
    bank: Bank<N>,
    touched: Vec<usize>,
    /// For each segment, its followers' notes at the present instant.
    fresh: Vec<Vec<Note<N>>>,
    combinations: u64,
}

impl<N: Number> Executor<N> {
    /// The candidates of `plan` name queries by their place in `queries`.
    pub fn new(queries: &[Query], plan: &[Candidate], settings: &Settings) -> Result<Self> {
        let sequences = queries.iter().map(Sequence::of).collect::<Result<_>>()?;
        let (chains, parts) = Chains::new(queries, sequences, plan);
        let fresh = vec![Vec::new(); parts.len()];
        let bank = Bank::new(queries, &chains.sequences, parts, settings.limits.unroll);
        Ok(Self { chains, bank, touched: Vec::new(), fresh, combinations: 0 })
    }

    fn zero(&self, query: usize) -> Summary<N> {
        Summary::zero(&self.chains.measures[query])
    }

    /// The trends of a link's segment in some of its rows, in the query's slots.
    #[inline]
    fn count(&self, state: &Partition<N>, id: LinkId, rows: Range<usize>) -> Summary<N> {
        let link = self.chains.link(id);
        let mut counted = Summary::zero(&self.bank.part(link.segment).measures);
        self.bank.sum_into(link.segment, &state.tables[link.segment], rows, &mut counted);
        let Some(slots) = &link.slots else { return counted };
        let mut own = self.zero(id.query);
        slots.take(&counted, &mut own);
        own
    }

    /// The trends of a query's steps up to the end of a link, as far as they count in `window` or later.
    fn note(&mut self, state: &Partition<N>, id: LinkId, window: i64) -> Note<N> {
        let link = self.chains.link(id);
        let lifetimes = state.tables[link.segment].lifetimes();
        let mut row = state.tables[link.segment].rows_in(window).start;
        let mut note = Note::new();
        let Some(notes) = link.notes else {
            for alike in lifetimes[row..].chunk_by(|a, b| a == b) {
                note.push((alike[0].clone(), self.count(state, id, row..row + alike.len())));
                row += alike.len();
            }
            note.retain(|(_, trends)| !trends.is_zero());
            return note;
        };
        for row in row..lifetimes.len() {
            let count = self.count(state, id, row..row + 1);
            let live = |(lifetime, _): &&(Lifetime, _)| !count.is_zero() && *lifetime.end() >= window;
            let mut at = 0;
            for (lifetime, prefix) in state.notes[notes][row].iter().filter(live) {
                let order = |lifetime: &Lifetime| (*lifetime.end(), *lifetime.start());
                at += note[at..].iter().take_while(|known| order(&known.0) < order(lifetime)).count();
                if note.get(at).is_none_or(|known| known.0 != *lifetime) {
                    note.insert(at, (lifetime.clone(), self.zero(id.query)));
                }
                note[at].1.add_product(prefix, &count);
                self.combinations += 1;
            }
        }
        note
    }

    /// Brings one segment's table and notes up to the present instant.
    fn update(&mut self, state: &mut Partition<N>, segment: usize, open: &Lifetime) -> Result<()> {
        let (table, fresh) = (&mut state.tables[segment], &mut self.fresh[segment]);
        let expired = table.expire(*open.start());
        let start = match &fresh[..] {
            _ if self.chains.segments[segment].leads => Start::Alone,
            notes if notes.iter().all(Vec::is_empty) => Start::Never,
            [only] if !self.bank.part(segment).row_per_start => Start::After(&only[0].1),
            _ => Start::Alone,
        };
        let started = self.bank.apply(segment, table, open, start)?;
        if started || expired > 0 {
            let mut fresh = fresh.drain(..).filter(|_| started);
            let followers = self.chains.segments[segment].followers.iter();
            for notes in followers.filter_map(|&id| self.chains.link(id).notes) {
                state.notes[notes].drain(..expired);
                state.notes[notes].extend(fresh.next());
            }
        }
        fresh.clear();
        Ok(())
    }
}

/// What an event is worth at one step of a segment, in the segment's slots.
#[inline]
fn weigh<N: Number>(chains: &Chains, event: &Event<'_>, segment: usize, step: usize) -> Summary<N> {
    let mut weight = Summary::one(&chains.segments[segment].measures);
    for &id in &chains.segments[segment].lenders {
        let link = chains.link(id);
        let own = event.summary(id.query, chains.sequences[id.query].steps[link.steps.start + step].variable);
        match &link.slots {
            Some(slots) => slots.lend(step, &own, &mut weight),
            None => return own,
        }
    }
    weight
}

impl<N: Number> Algorithm for Executor<N> {
    type Number = N;
    type State = Partition<N>;

    fn open(&mut self) -> Self::State {
        Partition {
            tables: vec![Table::default(); self.chains.segments.len()],
            notes: vec![VecDeque::new(); self.chains.noted_links],
        }
    }

    fn instant(&mut self, state: &mut Self::State, instant: &Instant<'_>) -> Result<()> {
        let (open, mut touched) = (instant.windows(0), std::mem::take(&mut self.touched));
        self.bank
            .gather(instant, &mut touched, |event, segment, step| weigh(&self.chains, event, segment, step));
        // All notes are taken before any count changes, since a prefix must end before the segment starts.
        for &segment in &touched {
            let followers = self.chains.segments[segment].followers.len();
            for follower in 0..if self.bank.has_starts(segment) { followers } else { 0 } {
                let LinkId { query, place } = self.chains.segments[segment].followers[follower];
                let note = self.note(state, LinkId { query, place: place - 1 }, *open.start());
                self.fresh[segment].push(note);
            }
        }
        touched.iter().try_for_each(|&segment| self.update(state, segment, &open))?;
        self.touched = touched;
        Ok(())
    }

    fn close(&mut self, state: &mut Self::State, query: usize, window: i64) -> Result<Summary<N>> {
        let id = LinkId { query, place: self.chains.links[query].len() - 1 };
        let link = self.chains.link(id);
        let rows = state.tables[link.segment].rows_in(window);
        let Some(notes) = link.notes else { return Ok(self.count(state, id, rows)) };
        let mut total = self.zero(query);
        for row in rows {
            let count = self.count(state, id, row..row + 1);
            for (_, prefix) in state.notes[notes][row].iter().filter(|noted| noted.0.contains(&window)) {
                total.add_product(prefix, &count);
                self.combinations += 1;
            }
        }
        Ok(total)
    }

    fn counters(&self) -> Counters {
        [self.bank.counters(), vec![("combinations", self.combinations)]].concat()
    }
}
