//! What a query asks of an engine, so that an engine can decline it by name.

use trendagg_core::{Error, Result};

use crate::{Pattern, Query, Semantics, VarId, Workload};

/// Something that not every engine answers. A plain sequence with own conditions, groups and windows has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Feature {
    /// A step that repeats without bound.
    Kleene,
    /// `NOT`.
    Negation,
    /// More than a flat sequence of `T`, `T+` and `NOT x`: alternatives, `*`, `?`, counts or a repeated group.
    Regular,
    /// A type that stands more than once in the pattern.
    RepeatedType,
    /// `SEMANTICS next`.
    Next,
    /// `SEMANTICS contiguous`.
    Contiguous,
    /// A condition between neighbours.
    Neighbour,
    /// `SPAN`.
    Span,
    /// `NOT` over more than one event.
    NegatedGroup,
    /// A pair condition.
    Pair,
    /// A pair condition whose earlier variable can bind several events.
    PairOfMany,
}

impl Feature {
    /// Every feature.
    pub const ALL: [Self; 11] = [
        Self::Kleene,
        Self::Negation,
        Self::Regular,
        Self::RepeatedType,
        Self::Next,
        Self::Contiguous,
        Self::Neighbour,
        Self::Span,
        Self::NegatedGroup,
        Self::Pair,
        Self::PairOfMany,
    ];

    /// Its short name, as in `repeated-type`.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    /// A noun phrase for messages, as in "a pair condition".
    pub fn description(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Kleene => ("kleene", "a Kleene step"),
            Self::Negation => ("negation", "negation"),
            Self::Regular => {
                ("regular", "a regular pattern (alternatives, `*`, `?`, a count or a repeated group)")
            }
            Self::RepeatedType => ("repeated-type", "a repeated type"),
            Self::Next => ("next", "`next` semantics"),
            Self::Contiguous => ("contiguous", "`contiguous` semantics"),
            Self::Neighbour => ("neighbour", "a neighbour condition"),
            Self::Span => ("span", "a SPAN deadline"),
            Self::NegatedGroup => ("negated-group", "a negated group"),
            Self::Pair => ("pair", "a pair condition"),
            Self::PairOfMany => {
                ("pair-of-many", "a pair condition whose earlier variable binds several events")
            }
        }
    }
}

impl Query {
    /// The features that it uses, in the order of [`Feature::ALL`].
    pub fn features(&self) -> Vec<Feature> {
        Feature::ALL.into_iter().filter(|&feature| self.needs(feature)).collect()
    }

    /// Whether it uses a feature.
    pub fn needs(&self, feature: Feature) -> bool {
        let has = |test: fn(&Pattern) -> bool| self.pattern.parts().into_iter().any(test);
        match feature {
            Feature::Kleene => has(|part| matches!(part, Pattern::Repeat { max: None, .. })),
            Feature::Negation => has(|part| matches!(part, Pattern::Not(_))),
            Feature::Regular => !self.pattern.steps().iter().all(|step| match step {
                Pattern::Repeat { body, min: 1, max: None } => matches!(**body, Pattern::Event(_)),
                step => matches!(step, Pattern::Event(_) | Pattern::Not(_)),
            }),
            Feature::RepeatedType => {
                let variables = self.pattern.variables().into_iter();
                let mut types: Vec<_> =
                    variables.map(|variable| self.variables[variable].event_type).collect();
                types.sort_unstable();
                !types.is_sorted_by(|a, b| a < b)
            }
            Feature::Next => self.semantics == Semantics::Next,
            Feature::Contiguous => self.semantics == Semantics::Contiguous,
            Feature::Neighbour => !self.neighbours.is_empty(),
            Feature::Span => self.span.is_some(),
            Feature::NegatedGroup => {
                has(|part| matches!(part, Pattern::Not(body) if !matches!(**body, Pattern::Event(_))))
            }
            Feature::Pair => !self.pairs.is_empty(),
            Feature::PairOfMany => self.pairs.iter().any(|pair| self.pattern.binds(pair.earlier).1 > 1),
        }
    }

    /// Declines the query, by the name of a feature that it uses, unless all are `supported`.
    pub fn require_only(&self, supported: &[Feature]) -> Result<()> {
        let lacking =
            Feature::ALL.into_iter().rfind(|feature| !supported.contains(feature) && self.needs(*feature));
        lacking.map_or(Ok(()), |feature| Err(Error::declined(self.id, feature.description())))
    }
}

impl Workload {
    /// Declines the first query that uses a feature which is not `supported`.
    pub fn require_only(&self, supported: &[Feature]) -> Result<()> {
        self.queries.iter().try_for_each(|query| query.require_only(supported))
    }
}

impl Pattern {
    /// The steps of a sequence; any other pattern is one step.
    pub fn steps(&self) -> &[Self] {
        match self {
            Self::Sequence(steps) => steps,
            _ => std::slice::from_ref(self),
        }
    }

    /// The variables as they stand in the text, with those under `NOT`.
    pub fn variables(&self) -> Vec<VarId> {
        let variable = |part: &Self| if let Self::Event(variable) = part { Some(*variable) } else { None };
        self.parts().into_iter().filter_map(variable).collect()
    }

    /// The fewest and the most events that one trend binds to a variable. `u32::MAX` stands for no bound.
    pub fn binds(&self, variable: VarId) -> (u32, u32) {
        match self {
            Self::Event(own) if *own == variable => (1, 1),
            Self::Event(_) | Self::Not(_) => (0, 0),
            Self::Sequence(steps) => (steps.iter().map(|step| step.binds(variable)))
                .fold((0, 0), |a, b| (a.0.saturating_add(b.0), a.1.saturating_add(b.1))),
            Self::Alternatives(choices) => (choices.iter().map(|choice| choice.binds(variable)))
                .fold((u32::MAX, 0), |a, b| (a.0.min(b.0), a.1.max(b.1))),
            Self::Repeat { body, min, max } => {
                let (fewest, most) = body.binds(variable);
                (fewest.saturating_mul(*min), most.saturating_mul(max.unwrap_or(u32::MAX)))
            }
        }
    }

    /// This pattern and all that it holds, in the order of the text.
    pub fn parts(&self) -> Vec<&Self> {
        let (mut found, mut pending) = (Vec::new(), vec![self]);
        while let Some(part) = pending.pop() {
            found.push(part);
            match part {
                Self::Event(_) => {}
                Self::Sequence(inner) | Self::Alternatives(inner) => pending.extend(inner.iter().rev()),
                Self::Repeat { body, .. } | Self::Not(body) => pending.push(body),
            }
        }
        found
    }
}
