//! GRETA against worked examples and against the oracle.

mod examples;
mod random;
