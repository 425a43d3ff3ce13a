//! `trendagg generate`

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use trendagg_workloads::generate::{Domain, QueryKnobs, StreamKnobs};

use crate::failure::{Failure, Outcome};

/// Write a seeded synthetic stream and its queries
#[derive(clap::Args)]
#[command(after_help = "Examples:
  trendagg generate ridesharing --by-key --queries rides.txt --output rides.csv
  trendagg run rides.txt rides.csv

  trendagg generate bursts --events 3000000 --count 100 --slide 1s --queries bursts.txt > bursts.csv
  trendagg run bursts.txt bursts.csv --time-unit ms --numbers float")]
pub(super) struct Args {
    /// What the events are about
    workload: Domain,
    /// Where the events go, as CSV [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Where the queries go [default: none are written]
    #[arg(long, value_name = "FILE")]
    queries: Option<PathBuf>,
    /// Equal seeds and knobs give equal files
    #[arg(long, default_value_t = 1)]
    seed: u32,
    #[command(flatten, next_help_heading = "The stream")]
    stream: StreamKnobs,
    #[command(flatten, next_help_heading = "The queries")]
    shape: QueryKnobs,
}

impl Args {
    pub fn run(self) -> Outcome {
        self.stream.check().map_err(Failure::bad)?;
        if let Some(path) = &self.queries {
            let text = self.shape.text(self.workload, &self.stream, self.seed).map_err(Failure::bad)?;
            fs::write(path, text).map_err(|error| Failure::io(path.display(), &error))?;
        }
        let write = |to: &mut dyn Write| {
            let mut out = BufWriter::with_capacity(1 << 16, to);
            self.stream.write(self.workload, self.seed, &mut out).and_then(|()| out.flush())
        };
        match &self.output {
            Some(path) => File::create(path)
                .and_then(|mut file| write(&mut file))
                .map_err(|error| Failure::io(path.display(), &error)),
            None => Ok(write(&mut io::stdout().lock())?),
        }
    }
}
