//! The transfer engine against the oracle and GRETA.

mod linear;
mod neighbour;
mod support;
