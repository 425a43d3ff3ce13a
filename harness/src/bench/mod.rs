//! The workbench: from an experiment's file to its record.
//!
//! An [`experiment`] unfolds into cases. For each case the [`runner`] starts every engine in a [`worker`] process
//! of its own, first for its answer and then, if no other engine contradicts that, for its times. The
//! [`supervisor`] holds each process to the limits. What is measured is up to the case's [kind](kinds).

mod case;
pub(crate) mod environment;
pub(crate) mod experiment;
mod heap;
mod kinds;
mod probe;
pub(crate) mod process;
pub(crate) mod runner;
pub(crate) mod store;
mod supervisor;
mod sweep;
mod vote;
pub(crate) mod worker;

pub use heap::Metered;
