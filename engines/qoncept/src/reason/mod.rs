//! Derives when a stored tuple can no longer matter.
//!
//! Every proof is by contradiction. Suppose that the tuple still takes part in an answer, with a partner that is yet
//! to come. That supposition is a [`Scenario`](scenario::Scenario); the rule and the constraints say much about it.
//! Projecting what they say onto what is known at run time (the tuple, the clock, and perhaps one other event, the
//! *witness*) leaves conditions under which the supposition is false. Nothing unproved is ever dropped.

mod abduce;
mod denial;
mod facts;
mod prover;
mod scenario;
mod witness;

use std::ops::{BitOr, BitOrAssign};

use crate::logic::{Slot, Test};
use crate::program::TypeIndex;

pub(crate) use denial::{Denial, cap_of};
pub(crate) use prover::{Prover, Question};
pub(crate) use scenario::Source;
pub(crate) use witness::{Counter, Witness};

/// The constraints that a conclusion rests on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reasons(u128);

impl Reasons {
    pub const NONE: Self = Self(0);

    /// `None` past the number of constraints that can be told apart. The planner does without those.
    pub fn of(constraint: usize) -> Option<Self> {
        1_u128.checked_shl(constraint.try_into().ok()?).map(Self)
    }

    pub fn constraints(self) -> impl Iterator<Item = usize> {
        let rest = std::iter::successors(Some(self.0), |bits| Some(bits & bits.wrapping_sub(1)));
        rest.take_while(|&bits| bits != 0).map(|bits| bits.trailing_zeros() as usize)
    }
}

impl BitOr for Reasons {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Reasons {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// One way to rule a partner out: the tests hold, and the clock is past every one of the times.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Proof {
    /// The other event that must have been seen.
    pub witness: Option<Witness>,
    pub tests: Vec<Test>,
    /// Times, each as a slot and an offset.
    pub after: Vec<(Slot, i128)>,
    pub reasons: Reasons,
}

impl Proof {
    /// Whether it applies to every tuple, sooner or later.
    pub fn is_certain(&self) -> bool {
        self.witness.is_none() && self.tests.is_empty()
    }

    pub fn is_immediate(&self) -> bool {
        self.is_certain() && self.after.is_empty()
    }
}

/// One way in which a partner might still come. A tuple is kept until all of them are ruled out.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Prospect {
    /// The type of the event that would come.
    pub awaited: TypeIndex,
    /// Set where the partner would come out of a `while` that is already open.
    pub underway: Option<Underway>,
    pub proofs: Vec<Proof>,
}

/// The open windows of another clause. No proof is needed for these, as one can look.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Underway {
    pub clause: usize,
    /// Slots of that clause, each with the tuple's slot that it would equal.
    pub keys: Vec<(Slot, Slot)>,
}
