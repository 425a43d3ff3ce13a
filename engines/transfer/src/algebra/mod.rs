//! One instant is one linear map, and maps compose.
//!
//! A query's [`Shape`] is its deterministic automaton. A *vector* has one slot for each state, which sums up the
//! partial trends that stand there. A *matrix* has one such vector for each state that a trend might start from. Both
//! are flat [`Block`]s of numbers, from which entries that can never be other than zero are left out, and the
//! [`Kernel`] works on them by lists of multiply-adds that are compiled once. Each number is a [`Pack`], with one
//! lane for each of several queries of the same shape.

mod block;
mod grid;
mod joiner;
mod kernel;
mod octet;
mod pack;
mod product;
mod shape;
mod step;

pub(crate) use block::Block;
pub(crate) use joiner::RunJoiner;
pub(crate) use kernel::{Action, Kernel};
pub(crate) use octet::Octet;
pub(crate) use pack::{Lanes, MOST_LANES, Pack, lanes_in};
pub(crate) use shape::{MOST_STATES, Shape, Signature, State, closers, too_many_states};
