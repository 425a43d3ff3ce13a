//! Chooses, for each clause, the order of its joins and the intermediate results that are stored.
//!
//! A plan is a chain of joins. Each has several inputs, all stored and indexed, and a new tuple on one input probes
//! the others, so an event costs only its own change (finite differencing). The output of a join is an input of
//! the next: a materialisation point. Since a tuple waits only for the other inputs of its own join, the choice of
//! these points decides what can be dropped, and so the cost model works from the proofs of relevance.

mod build;
mod cost;
mod rewrite;
mod shape;

use std::cell::Cell;

use self::build::Builder;
use crate::logic::{Slot, Test};
use crate::program::{Clause, Rules};
use crate::reason::{Denial, Proof, Prospect, Prover, Reasons, Source};

pub(crate) use cost::Cost;
pub(crate) use shape::Shape;

/// The budget for applying constraints to one file: a few seconds, and a thousand times what usual rules take.
const EFFORT: usize = 5_000_000;

/// The optimisations. Only tests switch them off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Technique {
    Selection,
    Projection,
    Indexing,
    Reordering,
    Materialisation,
    TemporalRelevance,
    GeneralRelevance,
    EarlyAnswers,
    UnsatisfiableForKey,
    UnsatisfiableForTime,
    UnsatisfiableForGood,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tuning {
    pub without: Option<Technique>,
    /// Takes the candidate of this rank, going round, instead of the cheapest.
    pub candidate: usize,
}

impl Tuning {
    pub fn uses(self, technique: Technique) -> bool {
        self.without != Some(technique)
    }

    fn allows(self, proof: &Proof, closes_window: bool) -> bool {
        self.uses(match &proof.witness {
            _ if closes_window && proof.reasons != Reasons::NONE => Technique::EarlyAnswers,
            None if proof.reasons == Reasons::NONE => Technique::TemporalRelevance,
            Some(witness) if witness.counter.is_some() => Technique::UnsatisfiableForTime,
            Some(_) if proof.after.is_empty() => Technique::UnsatisfiableForKey,
            _ => Technique::GeneralRelevance,
        })
    }
}

/// A stored relation.
#[derive(Clone, Debug)]
pub(crate) struct Relation {
    /// Numbered as in [`Clause::atoms`].
    pub atoms: Vec<usize>,
    /// What is kept of each tuple.
    pub slots: Vec<Slot>,
    /// Those that are not underway come first, and the others in the order of their clauses.
    pub prospects: Vec<Prospect>,
    /// The constraints that rule out the prospects that are not listed.
    pub settled: Reasons,
    /// The ends of its windows, after which no tuple stays.
    pub window_ends: Vec<Slot>,
}

/// Looks up the tuples of a relation that agree with the frame on `key`.
#[derive(Clone, Debug)]
pub(crate) struct Probe {
    pub relation: usize,
    pub key: Vec<Slot>,
    pub tests: Vec<Test>,
}

#[derive(Clone, Debug)]
pub(crate) struct Input {
    pub relation: usize,
    /// The atom that feeds it, or `None` for the join before.
    pub atom: Option<usize>,
    pub selection: Vec<Test>,
    pub probes: Vec<Probe>,
}

#[derive(Clone, Debug)]
pub(crate) struct Join {
    pub inputs: Vec<Input>,
    pub output: Vec<Slot>,
}

/// Events for a `while`, kept for the combinations that are yet to form.
#[derive(Clone, Debug)]
pub(crate) struct Members {
    pub relation: Relation,
    pub selection: Vec<Test>,
    pub key: Vec<Slot>,
    pub tests: Vec<Test>,
}

/// The stage after the joins, for a clause with `while` queries.
#[derive(Clone, Debug)]
pub(crate) struct Windows {
    pub members: Vec<Members>,
    /// The combinations of events whose windows are open.
    pub open: Relation,
    /// The groups of one `collect`, where they can be complete before their windows are.
    pub groups: Option<(usize, Relation)>,
    /// For a constraint: the clause that matches once a violation is certain, though the windows are open.
    pub eager: Option<Clause>,
}

#[derive(Clone, Debug)]
pub(crate) struct ClausePlan {
    /// After rewriting.
    pub clause: Clause,
    pub frame_size: usize,
    pub unsatisfiable: Option<Reasons>,
    /// Cheapest first.
    pub candidates: Vec<(Shape, Cost)>,
    pub relations: Vec<Relation>,
    pub joins: Vec<Join>,
    pub windows: Option<Windows>,
}

pub(crate) struct Planner<'a> {
    rules: &'a Rules,
    tuning: Tuning,
    denials: Vec<Denial>,
    sources: Vec<Source>,
    effort: Cell<usize>,
    unfolds: bool,
}

impl<'a> Planner<'a> {
    pub fn new(rules: &'a Rules, trust: bool, tuning: Tuning) -> Self {
        let denials = rules.denials.iter().filter(|_| trust).filter_map(Denial::of).collect();
        Self { rules, tuning, denials, sources: Vec::new(), effort: Cell::new(EFFORT), unfolds: true }
    }

    /// Plans the next clause. The rules' clauses come first, in their order.
    pub fn plan(&mut self, clause: &Clause) -> ClausePlan {
        let clause = rewrite::unified(clause);
        let Self { rules, denials, sources, effort, tuning, .. } = &*self;
        let prover = Prover { rules, sources, denials, clause: &clause, effort };
        let unsatisfiable = prover.unsatisfiable().filter(|_| tuning.uses(Technique::UnsatisfiableForGood));
        let (candidates, relations, joins, windows) = Default::default();
        let frame_size = prover.frame_size();
        let mut plan = ClausePlan {
            clause: clause.clone(),
            frame_size,
            unsatisfiable,
            candidates,
            relations,
            joins,
            windows,
        };
        if unsatisfiable.is_none() {
            Builder::new(prover, *tuning).fill(&mut plan);
        }
        let kept = plan.windows.as_ref().map(|windows| windows.open.slots.clone()).unwrap_or_default();
        self.sources.extend(self.unfolds.then_some(Source { clause, unsatisfiable, kept }));
        plan
    }

    /// For when the rules are not planned, so that there are no open windows to look into.
    pub fn leave_answers_folded(&mut self) {
        self.unfolds = false;
    }

    /// Whether some constraints went unapplied for want of time.
    pub fn is_exhausted(&self) -> bool {
        self.effort.get() == 0
    }
}
