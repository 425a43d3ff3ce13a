//! Each structure on the paper's synthetic stream. `cargo bench -p trendagg-windows -- sum/` picks a monoid.

#![allow(missing_docs, reason = "Criterion's macro makes a public function")]

use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use trendagg_windows::experiments::{Algorithm, Operation, Rounds, Shape};

/// The window sizes keep each structure within a few hundred megabytes.
const MONOIDS: [(&str, usize); 3] = [("sum", 1 << 22), ("geomean", 1 << 22), ("bloom", 1 << 18)];

/// The name, m, and what is timed.
const EXPERIMENTS: [(&str, usize, Operation); 3] = [
    ("single", 1, Operation::Step),
    ("bulk-evict", 1024, Operation::Evict),
    ("bulk-insert", 1024, Operation::Insert),
];

fn structures(criterion: &mut Criterion) {
    for (monoid, window) in MONOIDS {
        for (experiment, bulk, operation) in EXPERIMENTS {
            let distances = match operation {
                Operation::Evict => &[0][..],
                Operation::Insert => &[0, 1024],
                _ => &[0, 1024, window / 4],
            };
            for &distance in distances {
                let shape = Shape { window, bulk, distance, single_inserts: false };
                compare(criterion, &format!("{monoid}/{experiment}/d={distance}"), monoid, shape, operation);
            }
        }
    }
}

fn compare(criterion: &mut Criterion, title: &str, monoid: &str, shape: Shape, operation: Operation) {
    let mut group = criterion.benchmark_group(title);
    group.throughput(Throughput::Elements(shape.bulk as u64));
    for (name, algorithm) in Algorithm::NAMES {
        let is_fiba = matches!(algorithm, Algorithm::BulkFiba(_) | Algorithm::LoopingFiba(_));
        if algorithm == Algorithm::Recalculation || (shape.distance > 0 && !is_fiba) {
            continue;
        }
        // Filled only if the filter selects this benchmark.
        let mut filled = None;
        group.bench_function(name, |bencher| {
            let rounds = filled.get_or_insert_with(|| {
                Rounds::new(algorithm, monoid.parse().expect("a known monoid"), shape).expect("a valid shape")
            });
            bencher.iter_custom(|count| time(rounds, count as usize, operation));
            rounds.check().expect("the right answers");
        });
    }
}

fn time(rounds: &mut Rounds, count: usize, operation: Operation) -> Duration {
    if operation != Operation::Step {
        return Duration::from_nanos(rounds.sample(count, operation).iter().sum());
    }
    let start = std::time::Instant::now();
    rounds.run(count);
    start.elapsed()
}

criterion_group! {
    name = benches;
    config = Criterion::default().warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1));
    targets = structures
}
criterion_main!(benches);
