//! The graph of one query, and how an instant extends it.
//!
//! Vertices whose partial trends can go on alike form a class, so the pattern is consulted once for a class and
//! walking its edges is only adding. The events of an instant all read the graph as it was; then negated trends and
//! the semantics close ways; then the new vertices go in.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::mem::take;
use std::ops::Range;
use std::rc::Rc;

use foldhash::fast::FixedState;
use trendagg_core::{Counters, Duration, Layout, Limits, Number, Result, Time, Windows};
use trendagg_plumbing::driver::{Algorithm, Event, Instant};
use trendagg_plumbing::graph::{Lanes, Neighbours, Shape, Vertex, Vertices};
use trendagg_plumbing::{Measures, Summary};
use trendagg_query::{Automaton, Query, Semantics, StateId, Template, VarId};

use crate::negation::{NegatedGraph, Negation};
use crate::origins::Origins;
use crate::pairs::{Capture, Pairs};
use crate::picture::Observer;
use crate::states::States;

/// Hashed with a fixed seed, so that floats add up in the same order in every run.
type ByClass<T> = HashMap<Class, T, FixedState>;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Class {
    variable: VarId,
    state: StateId,
    captures: Vec<Capture>,
}

/// The partial trends that end at a vertex.
#[derive(Clone)]
struct Trends<N, Label> {
    lanes: Lanes<N>,
    /// Whether an edge leaves the vertex.
    is_extended: bool,
    label: Label,
}

type Node<N, O> = Trends<N, <O as Observer<N>>::Label>;

/// The graph of one partition.
#[derive(Clone)]
pub(crate) struct Graph<N, Label> {
    classes: ByClass<Vertices<Trends<N, Label>>>,
    negated: Vec<NegatedGraph>,
    origins: Origins,
    /// The trends that nothing can extend or spoil any more, by lane.
    settled: Lanes<N>,
    /// The trends whose deadline has passed, by window.
    due: Lanes<N>,
}

#[derive(Default)]
pub(crate) struct Work {
    pub vertices: u64,
    pub edges: u64,
}

pub(crate) struct Greta<N, O: Observer<N>> {
    states: States,
    negations: Vec<Negation>,
    neighbours: Neighbours,
    pairs: Pairs,
    semantics: Semantics,
    span: Option<Duration>,
    windows: Windows,
    measures: Measures,
    shape: Shape,
    work: Work,
    observer: O,
    /// The states of the empty trend at this instant, each with its windows.
    starts: Vec<(StateId, Range<i64>)>,
    /// The vertices of the event in hand.
    reached: ByClass<Lanes<N>>,
    /// The vertices of this instant.
    fresh: Vec<(Class, Vertex<Node<N, O>>)>,
    next: Vec<StateId>,
}

impl<N: Number, O: Observer<N>> Greta<N, O> {
    pub fn new(query: &Query, layout: &Rc<Layout>, limits: &Limits, observer: O) -> Result<Self> {
        let (template, measures) = (Template::of(query, limits)?, Measures::of(&query.aggregates));
        Ok(Self {
            negations: template.negations.iter().map(Negation::new).collect(),
            neighbours: Neighbours::new(&query.neighbours, query.variables.len(), layout),
            pairs: Pairs::new(query, &template, layout)?,
            states: if O::WATCHES {
                States::deterministic(template, limits)
            } else {
                States::fewest(template, query.semantics, limits)?
            },
            semantics: query.semantics,
            span: query.span,
            windows: query.windows,
            shape: Shape::of(&measures),
            measures,
            work: Work::default(),
            observer,
            starts: Vec::new(),
            reached: ByClass::default(),
            fresh: Vec::new(),
            next: Vec::new(),
        })
    }

    /// Works out the start states: a negated trend closes the leading gap of the windows that hold its start.
    fn find_starts(&mut self, negated: &[NegatedGraph], mut open: Range<i64>) -> Result<()> {
        self.starts.clear();
        while !open.is_empty() {
            let (mut state, mut end) = (Some(Automaton::START), open.end);
            for (negation, graph) in negated.iter().enumerate().filter(|(_, graph)| graph.latest > Time::MIN)
            {
                let first_clear = self.windows.holding(graph.latest).end() + 1;
                if let Some(from) = state.filter(|_| open.start < first_clear) {
                    state = self.states.automaton.close(from, negation)?;
                    end = if state == Some(from) { end } else { end.min(first_clear) };
                }
            }
            self.starts.extend(state.map(|state| (state, open.start..end)));
            open.start = end;
        }
        Ok(())
    }

    /// Makes the vertices of an event that is bound to `variable`.
    fn connect(&mut self, graph: &mut Graph<N, O::Label>, event: Event<'_>, variable: VarId) -> Result<()> {
        let Self { states, neighbours, pairs, observer, reached, next, .. } = self;
        let (values, time, shape) = (event.values(), event.batch.times[event.row], self.shape);
        let own = pairs.capture(variable, values);
        let class = |state, captures: &[_]| Class {
            variable,
            state,
            captures: pairs.extend(captures, variable, own.as_ref()),
        };
        for (start, windows) in &self.starts {
            states.step(*start, variable, next)?;
            for &state in next.iter() {
                let (lanes, empty) =
                    (graph.origins.begin(time, windows.clone(), self.span), Summary::one(&self.measures));
                reached.entry(class(state, &[])).or_default().add_to_each(lanes, &empty, shape);
            }
        }
        let first = graph.origins.first;
        for (from, vertices) in &mut graph.classes {
            states.step(from.state, variable, next)?;
            if next.is_empty() || !pairs.admit(&from.captures, variable, &values)? {
                continue;
            }
            for &state in next.iter() {
                let sum = reached.entry(class(state, &from.captures)).or_default();
                self.work.edges +=
                    vertices.walk(neighbours, (from.variable, variable), &values, |vertex| {
                        sum.add(&vertex.payload.lanes, first, shape);
                        vertex.payload.is_extended = true;
                        observer.edge(&vertex.payload.label, from.variable);
                    })?;
            }
        }
        if reached.is_empty() {
            return Ok(());
        }
        let (summary, kept) = (event.summary(0, variable), OnceCell::new());
        let label = observer.vertex(event.row, variable, reached.values(), &graph.origins);
        for (class, mut lanes) in reached.drain().filter(|(_, lanes)| !lanes.is_empty()) {
            lanes.append(&summary, shape);
            let keep = || Rc::clone(kept.get_or_init(|| Rc::new(values.into())));
            let trends = Trends { lanes, is_extended: false, label: label.clone() };
            self.fresh.push((class, neighbours.vertex(variable, time, keep, trends)));
        }
        Ok(())
    }

    /// Moves the vertices that `leaves` picks to the state that is left of theirs, if any.
    fn close_ways(
        &mut self,
        graph: &mut Graph<N, O::Label>,
        remaining: impl Fn(&mut Automaton, StateId) -> Result<Option<StateId>>,
        leaves: impl Fn(&Vertex<Node<N, O>>) -> bool,
    ) -> Result<()> {
        let mut moved = Vec::new();
        for (class, vertices) in &mut graph.classes {
            match remaining(&mut self.states.automaton, class.state)? {
                None => vertices.retain(|vertex| !leaves(vertex)),
                Some(state) if state == class.state => {}
                Some(state) => {
                    moved.push((Class { state, ..class.clone() }, vertices.take_if(|vertex| leaves(vertex))))
                }
            }
        }
        for (class, vertices) in moved {
            if self.states.is_settled(class.state) {
                let first = graph.origins.first;
                vertices
                    .iter()
                    .for_each(|vertex| graph.settled.add(&vertex.payload.lanes, first, self.shape));
            } else {
                graph.classes.entry(class).or_default().absorb(vertices);
            }
        }
        graph.classes.retain(|_, vertices| !vertices.is_empty());
        Ok(())
    }

    /// Adds the complete trends of a lane to `total`.
    fn read(&self, graph: &Graph<N, O::Label>, lane: i64, total: &mut Summary<N>) {
        graph.settled.read_into(lane, total, self.shape);
        for (_, vertices) in
            graph.classes.iter().filter(|(class, _)| self.states.automaton.can_stop(class.state))
        {
            vertices.iter().for_each(|vertex| vertex.payload.lanes.read_into(lane, total, self.shape));
        }
    }

    /// Answers the lanes whose deadline is before `time`, so that no later event touches them.
    fn pass_deadlines(&self, graph: &mut Graph<N, O::Label>, time: Time, first_window: i64) {
        let first = graph.origins.first;
        while let Some((lane, windows)) = graph.origins.overdue(time) {
            let mut total = Summary::zero(&self.measures);
            self.read(graph, lane, &mut total);
            graph.due.add_to_each(windows.start.max(first_window)..windows.end, &total, self.shape);
        }
        if graph.origins.first > first {
            self.expire(graph);
        }
    }

    /// Drops the vertices that have no live lane.
    fn expire(&self, graph: &mut Graph<N, O::Label>) {
        let first = graph.origins.first;
        graph.settled.expire(first, self.shape);
        graph.classes.retain(|_, vertices| {
            vertices.retain(|vertex| !vertex.payload.lanes.is_over_by(first));
            !vertices.is_empty()
        });
    }
}

impl<N: Number, O: Observer<N>> Algorithm for Greta<N, O> {
    type Number = N;
    type State = Graph<N, O::Label>;

    fn open(&mut self) -> Self::State {
        Graph {
            classes: ByClass::default(),
            negated: self.negations.iter().map(Negation::open).collect(),
            origins: Origins::default(),
            settled: Lanes::default(),
            due: Lanes::default(),
        }
    }

    fn instant(&mut self, graph: &mut Self::State, instant: &Instant<'_>) -> Result<()> {
        let (first_window, last_window) = instant.windows(0).into_inner();
        graph.origins.turn_to(first_window, self.span);
        self.pass_deadlines(graph, instant.time, first_window);
        self.find_starts(&graph.negated, first_window..last_window + 1)?;
        for event in instant.events() {
            event.bindings().try_for_each(|binding| self.connect(graph, event, binding.variable))?;
        }
        for id in 0..self.negations.len() {
            if self.negations[id].instant(
                &mut graph.negated[id],
                instant,
                &self.neighbours,
                &mut self.work,
            )? {
                let start = graph.negated[id].latest;
                self.close_ways(
                    graph,
                    |automaton, state| automaton.close(state, id),
                    |vertex| vertex.time < start,
                )?;
            }
        }
        match self.semantics {
            Semantics::Any => {}
            Semantics::Next => {
                self.close_ways(graph, Automaton::only_stop, |vertex| vertex.payload.is_extended)?
            }
            Semantics::Contiguous => self.close_ways(graph, Automaton::only_stop, |_| true)?,
        }
        self.work.vertices += self.fresh.len() as u64;
        let mut fresh = take(&mut self.fresh);
        for (class, vertex) in fresh.drain(..) {
            if self.states.is_settled(class.state) {
                graph.settled.add(&vertex.payload.lanes, graph.origins.first, self.shape);
            } else {
                graph.classes.entry(class).or_default().insert(vertex);
            }
        }
        self.fresh = fresh;
        Ok(())
    }

    fn close(&mut self, graph: &mut Self::State, _: usize, window: i64) -> Result<Summary<N>> {
        let mut total = Summary::zero(&self.measures);
        graph.due.read_into(window, &mut total, self.shape);
        graph.origins.lanes_of(window, self.span).for_each(|lane| self.read(graph, lane, &mut total));
        graph.origins.turn_to(window + 1, self.span);
        graph.due.expire(window + 1, self.shape);
        self.expire(graph);
        let next_start = self.windows.window(window + 1).start;
        graph.negated.iter_mut().for_each(|negated| negated.expire(next_start));
        Ok(total)
    }

    fn counters(&self) -> Counters {
        vec![("vertices", self.work.vertices), ("edges", self.work.edges)]
    }
}
