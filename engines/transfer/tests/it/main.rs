//! The transfer engine against the oracle and GRETA.

mod neighbour;
