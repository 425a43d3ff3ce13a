//! Matching straight from the pattern's tree, by rewriting what remains of it.
//!
//! After an `A`, the pattern `A+, NOT N, B` has the remainder `A*, NOT N, B`. That has two ways on: an `A`, or a `B`
//! across a gap without `N`. Remainders are numbered as they turn up, so each is unfolded once.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use trendagg_core::{Error, Limits, Result};
use trendagg_query::{Pattern, VarId};

/// The number of a remainder.
pub(crate) type Rest = usize;

/// One way to go on matching.
pub(crate) struct Way {
    /// The patterns of which the gap must hold no trend.
    pub(crate) absent: Vec<Rest>,
    /// The next variable and what remains after it, or `None` to end the trend.
    pub(crate) next: Option<(VarId, Rest)>,
}

/// The steps that are still to match, the last first.
type Steps = Vec<Pattern>;

type Ways = Rc<[Way]>;

pub(crate) struct Remainders {
    numbers: HashMap<Rc<Steps>, Rest>,
    remainders: Vec<(Rc<Steps>, Option<Ways>)>,
    /// The steps that have been copied, as a measure of memory and time.
    copied: u64,
    limit: u64,
}

impl Remainders {
    /// The remainder before any event.
    pub(crate) const WHOLE: Rest = 0;

    const COPIES_PER_STATE: u64 = 100;

    pub(crate) fn new(pattern: &Pattern, limits: &Limits) -> Self {
        let mut all =
            Self { numbers: HashMap::default(), remainders: Vec::new(), copied: 0, limit: limits.states };
        all.number(vec![pattern.clone()]);
        all
    }

    #[inline]
    pub(crate) fn ways(&mut self, rest: Rest) -> Result<Ways> {
        if let Some(ways) = &self.remainders[rest].1 {
            return Ok(ways.clone());
        }
        let ways: Ways = self.unfold(Steps::clone(&self.remainders[rest].0))?.into();
        Ok(self.remainders[rest].1.insert(ways).clone())
    }

    fn number(&mut self, steps: Steps) -> Rest {
        *self.numbers.entry(Rc::new(steps)).or_insert_with_key(|steps| {
            self.remainders.push((steps.clone(), None));
            self.remainders.len() - 1
        })
    }

    fn unfold(&mut self, steps: Steps) -> Result<Vec<Way>> {
        let (mut ways, mut pending) = (Vec::new(), vec![(steps, Vec::new())]);
        // A loop whose body can be empty comes back to where it was.
        let mut tried = HashSet::default();
        while let Some((mut steps, mut absent)) = pending.pop() {
            if !tried.insert((steps.clone(), absent.clone())) {
                continue;
            }
            self.copied += 1 + steps.len() as u64;
            if self.copied / Self::COPIES_PER_STATE > self.limit {
                return Err(Error::Limit { what: "pattern states", limit: self.limit, flag: "--max-states" });
            }
            match steps.pop() {
                None => ways.push(Way { absent, next: None }),
                Some(Pattern::Event(variable)) => {
                    ways.push(Way { absent, next: Some((variable, self.number(steps))) })
                }
                Some(Pattern::Not(body)) => {
                    let body = self.number(vec![*body]);
                    if let Err(place) = absent.binary_search(&body) {
                        absent.insert(place, body);
                    }
                    pending.push((steps, absent));
                }
                Some(Pattern::Sequence(inner)) => {
                    steps.extend(inner.into_iter().rev());
                    pending.push((steps, absent));
                }
                Some(Pattern::Alternatives(choices)) => {
                    pending.extend(
                        choices.into_iter().map(|choice| ([&steps[..], &[choice]].concat(), absent.clone())),
                    );
                }
                Some(Pattern::Repeat { body, min, max }) => {
                    if min == 0 {
                        pending.push((steps.clone(), absent.clone()));
                    }
                    if max != Some(0) {
                        let (min, max) = (min.saturating_sub(1), max.map(|max| max - 1));
                        steps.extend([Pattern::Repeat { body: body.clone(), min, max }, *body]);
                        pending.push((steps, absent));
                    }
                }
            }
        }
        Ok(ways)
    }
}
