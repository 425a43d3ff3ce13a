//! Runs the plan of one clause, a change at a time.

mod kept;
mod store;
mod watch;
mod windows;

use trendagg_core::{Result, Time, Value};

use self::kept::{Entry, Kept};
use self::store::Store;
use self::windows::{Open, WindowStage};
use crate::conclude::{Conclusion, key, load};
use crate::ledger::Ledger;
use crate::logic::Test;
use crate::plan::{ClausePlan, Join};
use crate::program::{Atom, Clause, Event, Head, Lines, Rules};

/// What every operator of a clause works with.
struct Context<'a> {
    rules: &'a Rules,
    clause: &'a Clause,
    earlier: &'a [Incremental],
    frame: &'a mut [Value],
    /// The lines of the events in the frame.
    lines: Lines,
    /// No event that begins before this is to come, and no answer that ends before it.
    now: Time,
    ledger: &'a mut Ledger,
    out: &'a mut Vec<Event>,
}

impl Context<'_> {
    /// Puts the event in the frame, if it passes.
    fn select(&mut self, atom: &Atom, selection: &[Test], event: &Event) -> Result<bool> {
        if atom.event_type != event.event_type || !atom.bind(event, self.frame)? {
            return Ok(false);
        }
        self.lines.clone_from(&event.lines);
        self.clause.passes(selection, self.frame, &self.lines)
    }

    fn conclusion<'a>(&'a mut self, clause: &'a Clause, lines: Lines) -> Conclusion<'a> {
        Conclusion { rules: self.rules, clause, frame: self.frame, lines, out: self.out }
    }
}

pub(crate) struct Incremental {
    plan: ClausePlan,
    state: State,
    frame: Vec<Value>,
    clock: Time,
}

struct State {
    relations: Vec<Kept<()>>,
    /// For each relation, the indexes that its probes use.
    indexes: Vec<Vec<usize>>,
    windows: Option<WindowStage>,
}

impl Incremental {
    pub fn new(plan: ClausePlan, earlier: &mut [Self], indexed: bool) -> Self {
        let mut relations: Vec<_> =
            plan.relations.iter().map(|each| Kept::new(each, earlier, indexed)).collect();
        let mut indexes = vec![Vec::new(); relations.len()];
        for input in plan.joins.iter().flat_map(|join| &join.inputs) {
            indexes[input.relation] = input
                .probes
                .iter()
                .map(|probe| relations[probe.relation].store.index(probe.key.clone()))
                .collect();
        }
        let windows = plan.windows.as_ref().map(|windows| WindowStage::new(windows, earlier, indexed));
        let frame = vec![Value::Null; plan.frame_size];
        Self { plan, state: State { relations, indexes, windows }, frame, clock: Time::MIN }
    }

    fn open(&mut self) -> &mut Kept<Open> {
        &mut self.state.windows.as_mut().expect("only a clause with windows is looked into").open
    }

    fn open_store(&self) -> &Store<Entry<Open>> {
        &self.state.windows.as_ref().expect("only a clause with windows is looked into").open.store
    }

    pub fn stored(&self) -> usize {
        let State { relations, windows, .. } = &self.state;
        relations.iter().map(Kept::stored).sum::<usize>() + windows.as_ref().map_or(0, WindowStage::stored)
    }

    /// Takes some events, and only then moves its clock to `now`: answers of earlier clauses that the new time has
    /// released must still find their partners.
    pub fn step(
        &mut self,
        (rules, earlier): (&Rules, &[Self]),
        events: &[Event],
        now: Time,
        ledger: &mut Ledger,
        out: &mut Vec<Event>,
    ) -> Result<()> {
        let Self { plan: ClausePlan { clause, joins, .. }, state, frame, clock } = self;
        let cx =
            &mut Context { rules, clause, earlier, frame, lines: Lines::new(), now: *clock, ledger, out };
        for event in events {
            for (level, join) in joins.iter().enumerate() {
                for (side, input) in join.inputs.iter().enumerate() {
                    if let Some(atom) = input.atom
                        && cx.select(&clause.events[atom], &input.selection, event)?
                    {
                        state.feed(&joins[level..], side, cx)?;
                    }
                }
            }
            state.windows.iter_mut().try_for_each(|windows| windows.take(event, cx))?;
            if matches!(clause.head, Head::Violation { .. }) && !cx.out.is_empty() {
                return Ok(());
            }
        }
        (cx.now, *clock) = (now, now);
        state.relations.iter_mut().for_each(|relation| relation.collect_garbage(events, cx));
        state.windows.iter_mut().try_for_each(|windows| windows.close(events, cx))
    }
}

type Matches = Vec<(crate::conclude::Key, Lines)>;

impl State {
    /// Gives the tuple in the frame to one side of the first of these joins, and what that yields to the next.
    fn feed(&mut self, joins: &[Join], side: usize, cx: &mut Context) -> Result<()> {
        let Some((join, later)) = joins.split_first() else {
            return match &mut self.windows {
                Some(windows) => windows.open(cx),
                None => cx.conclusion(cx.clause, cx.lines.clone()).draw(&[], None),
            };
        };
        self.relations[join.inputs[side].relation].offer(cx);
        let mut matches = Matches::new();
        self.probe(join, side, 0, cx, &mut matches)?;
        for (values, lines) in matches {
            load(&join.output, &values, cx.frame);
            cx.lines = lines;
            self.feed(later, 0, cx)?;
        }
        Ok(())
    }

    fn probe(
        &self,
        join: &Join,
        side: usize,
        depth: usize,
        cx: &mut Context,
        found: &mut Matches,
    ) -> Result<()> {
        let input = &join.inputs[side];
        let Some(probe) = input.probes.get(depth) else {
            found.push((key(&join.output, cx.frame), cx.lines.clone()));
            return Ok(());
        };
        let (store, before) = (&self.relations[probe.relation].store, cx.lines.len());
        for id in
            store.find(self.indexes[input.relation][depth], &probe.key, cx.frame, &mut cx.ledger.touched)
        {
            store.load(id, cx.frame);
            cx.lines.extend_from_slice(&store.extra(id).lines);
            if cx.clause.passes(&probe.tests, cx.frame, &cx.lines)? {
                self.probe(join, side, depth + 1, cx, found)?;
            }
            cx.lines.truncate(before);
        }
        Ok(())
    }
}
