//! Sliding-window aggregation over any monoid.

mod monoid;
mod two_stacks;

pub use monoid::{Aggregation, Monoid};
pub use two_stacks::TwoStacksQueue;
