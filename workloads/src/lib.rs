//! Where events come from: files and pipes, and seeded generators.

pub mod generate;
pub mod read;
