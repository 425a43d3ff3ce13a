//! The command line: one file for each subcommand.

mod bench;
mod completions;
mod detect;
mod engines;
mod explain;
pub(crate) mod flags;
mod generate;
mod plot;
mod report;
mod run;
mod verify;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::Registry;
use crate::failure::Outcome;

/// Counts, sums and extremes over all matches of a pattern in a stream of events, without listing the matches.
#[derive(Parser)]
#[command(name = "trendagg", version)]
struct Program {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Explain(explain::Args),
    Detect(detect::Args),
    Verify(verify::Args),
    Generate(generate::Args),
    Bench(bench::Args),
    Plot(plot::Args),
    Report(report::Args),
    Engines(engines::Args),
    Completions(completions::Args),
}

impl Command {
    fn run(self, registry: &Registry) -> Outcome {
        match self {
            Self::Run(args) => args.run(registry),
            Self::Explain(args) => args.run(registry),
            Self::Detect(args) => args.run(),
            Self::Verify(args) => args.run(registry),
            Self::Generate(args) => args.run(),
            Self::Bench(args) => args.run(registry),
            Self::Plot(args) => args.run(),
            Self::Report(args) => args.run(),
            Self::Engines(args) => args.run(registry),
            Self::Completions(args) => args.run(),
        }
    }
}

/// Runs the `trendagg` command line on this process's arguments, with the engines of `registry`.
pub fn main(registry: &Registry) -> ExitCode {
    let Err(failure) = Program::parse().command.run(registry) else { return ExitCode::SUCCESS };
    if !failure.message.is_empty() {
        tell(&failure.message);
    }
    ExitCode::from(failure.status as u8)
}

/// Writes a line to standard error. If that is closed, nobody is left to tell.
pub(crate) fn tell(message: &str) {
    let _ = writeln!(io::stderr(), "{message}");
}

/// Whether this would be a good command line.
pub(crate) fn check_arguments(line: impl IntoIterator<Item = String>) -> Result<(), clap::Error> {
    Program::try_parse_from(line).map(drop)
}
