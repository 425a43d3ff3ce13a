//! A template made deterministic, so that a trend is one path.
//!
//! The state of a partial trend is its set of open ways. States are made as they are first reached. The states of
//! the empty trend are kept apart from all others, even from those with the same ways.

use std::sync::Arc;

use foldhash::HashMap;
use trendagg_core::{Limits, Result};

use crate::template::{Budget, normalise};
use crate::{NegationId, PlaceId, Template, VarId, Way};

/// A state of an [`Automaton`]. They are numbered from 0 as they are made.
pub type StateId = usize;

/// The states of one template, and the moves between them.
///
/// Every move gives `None` where no way is left, and an error past [`Limits::states`].
#[derive(Clone, Debug)]
pub struct Automaton {
    template: Template,
    variables: usize,
    states: Vec<State>,
    ids: HashMap<State, StateId>,
    /// For each state, a row of the moves worked out so far: the variables, the negations, and `only_stop`.
    moves: Vec<Option<Option<u32>>>,
    budget: Budget,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct State {
    is_start: bool,
    ways: Arc<[Way]>,
}

impl Automaton {
    /// The state of the empty trend, before any `NOT` has closed a way.
    pub const START: StateId = 0;

    /// An automaton that has only its start state so far.
    pub fn new(template: Template, limits: &Limits) -> Self {
        let start = State { is_start: true, ways: template.start.as_slice().into() };
        let variables = template.places.iter().map(|place| place.variable + 1).max().unwrap_or(0);
        Self {
            moves: vec![None; variables + template.negations.len() + 1],
            template,
            variables,
            states: vec![start.clone()],
            ids: [(start, Self::START)].into_iter().collect(),
            budget: Budget::new(limits),
        }
    }

    /// The template that it was made from.
    pub fn template(&self) -> &Template {
        &self.template
    }

    /// The number of states made so far.
    #[inline]
    pub fn states(&self) -> usize {
        self.states.len()
    }

    /// The open ways of a state.
    #[inline]
    pub fn ways(&self, state: StateId) -> &[Way] {
        &self.states[state].ways
    }

    /// Whether this is a state of the empty trend.
    #[inline]
    pub fn is_start(&self, state: StateId) -> bool {
        self.states[state].is_start
    }

    /// Whether a trend in this state is complete, unless a `NOT` closes that way yet.
    #[inline]
    pub fn can_stop(&self, state: StateId) -> bool {
        self.ways(state)[0].to.is_none()
    }

    /// The state after an event that is bound to `variable`.
    #[inline]
    pub fn step(&mut self, state: StateId, variable: VarId) -> Result<Option<StateId>> {
        if variable < self.variables { self.follow(state, variable) } else { Ok(None) }
    }

    /// The state with just the ways on from one place, for following an unambiguous template place by place.
    pub fn at_place(&mut self, place: PlaceId) -> Result<StateId> {
        self.intern(State { is_start: false, ways: self.template.places[place].ways.as_slice().into() })
    }

    /// The state without the ways that `negation` guards.
    #[inline]
    pub fn close(&mut self, state: StateId, negation: NegationId) -> Result<Option<StateId>> {
        self.follow(state, self.variables + negation)
    }

    /// The state with only the ways that stop.
    #[inline]
    pub fn only_stop(&mut self, state: StateId) -> Result<Option<StateId>> {
        self.follow(state, self.width() - 1)
    }

    /// The state with only the ways to events of the variables that are `wanted`. It is worked out each time.
    pub fn only_to(&mut self, state: StateId, wanted: impl Fn(VarId) -> bool) -> Result<Option<StateId>> {
        let is_wanted = |way: &&Way| way.to.is_some_and(|place| wanted(self.template.places[place].variable));
        let ways: Arc<[Way]> = self.ways(state).iter().filter(is_wanted).cloned().collect();
        let is_start = self.is_start(state);
        if ways.is_empty() { Ok(None) } else { self.intern(State { is_start, ways }).map(Some) }
    }

    /// Makes every state that `step` and `close` can reach, and also `only_stop` if asked; or gives up, with
    /// `false`, once there are more than `most`. After `true`, those moves make no state and cannot fail.
    pub fn explore(&mut self, with_only_stop: bool, most: usize) -> bool {
        let moves = self.width() - usize::from(!with_only_stop);
        let mut state = 0;
        while state < self.states() {
            if self.states() > most || (0..moves).any(|column| self.follow(state, column).is_err()) {
                return false;
            }
            state += 1;
        }
        true
    }

    #[inline]
    fn width(&self) -> usize {
        self.variables + self.template.negations.len() + 1
    }

    #[inline]
    fn follow(&mut self, state: StateId, column: usize) -> Result<Option<StateId>> {
        match self.moves[state * self.width() + column] {
            Some(known) => Ok(known.map(|state| state as StateId)),
            None => self.work_out(state, column),
        }
    }

    #[cold]
    fn work_out(&mut self, state: StateId, column: usize) -> Result<Option<StateId>> {
        let (open, width) = (self.ways(state).iter(), self.width());
        let mut ways: Vec<Way> = match column.checked_sub(self.variables) {
            None => {
                let places = open.filter_map(|way| Some(&self.template.places[way.to?]));
                places
                    .filter(|place| place.variable == column)
                    .flat_map(|place| &place.ways)
                    .cloned()
                    .collect()
            }
            Some(_) if column == width - 1 => open.filter(|way| way.to.is_none()).cloned().collect(),
            Some(negation) => open.filter(|way| !way.guards.contains(&negation)).cloned().collect(),
        };
        normalise(&mut ways);
        let is_start = self.is_start(state) && column >= self.variables;
        let to =
            if ways.is_empty() { None } else { Some(self.intern(State { is_start, ways: ways.into() })?) };
        self.moves[state * width + column] = Some(to.map(|state| state as u32));
        Ok(to)
    }

    fn intern(&mut self, state: State) -> Result<StateId> {
        if let Some(&known) = self.ids.get(&state) {
            return Ok(known);
        }
        self.budget.spend(1, state.ways.len() + self.width() / 4)?;
        self.ids.insert(state.clone(), self.states.len());
        self.states.push(state);
        self.moves.resize(self.states.len() * self.width(), None);
        Ok(self.states.len() - 1)
    }
}
