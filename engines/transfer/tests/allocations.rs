//! Once warm, `transfer` allocates nothing for an event. This binary has one test, as the count is the process's.

use trendagg_core::{Batch, Limits, Numbers, Schema, Value};
use trendagg_query::Workload;

#[global_allocator]
static ALLOCATOR: dhat::Alloc = dhat::Alloc;

const BATCH: i64 = 1000;
const BATCHES: i64 = 10;
const MILLISECOND: i64 = 1_000_000;

/// Bursts of T between an A, a B and an N, one event a millisecond, over seven keys.
fn batch(workload: &Workload, number: i64) -> Batch {
    let mut batch = Batch::new(workload.layout.fields.len());
    for event in number * BATCH..(number + 1) * BATCH {
        let name = ["A", "B", "N"].get(event as usize % 50).unwrap_or(&"T");
        let value = |name: &str| Value::Int(if name == "key" { event % 7 } else { event * 37 % 100 });
        let values = workload.layout.fields.iter().map(|field| value(&field.name));
        batch.push(event * MILLISECOND, workload.layout.type_id(name), event as u64, values);
    }
    batch
}

/// The allocations of the second half of the stream, and its rows.
fn once_warm(text: &str) -> (u64, usize) {
    let workload = trendagg_query::compile(text, &Schema::unknown(), &Limits::default()).unwrap();
    let mut engine = trendagg_transfer::build(&workload, &Numbers::Float.into()).unwrap();
    let batches: Vec<_> = (0..2 * BATCHES).map(|number| batch(&workload, number)).collect();
    let mut rows = Vec::with_capacity(10_000);
    let mut push = |batches: &[Batch]| {
        rows.clear();
        let before = dhat::HeapStats::get().total_blocks;
        for batch in batches {
            engine.push(batch, &mut rows).unwrap();
            engine.advance(batch.times[batch.len() - 1] + 1, &mut rows).unwrap();
        }
        (dhat::HeapStats::get().total_blocks - before, rows.len())
    };
    push(&batches[..BATCHES as usize]);
    push(&batches[BATCHES as usize..])
}

#[test]
fn nothing_is_allocated_for_an_event() {
    let _profiler = dhat::Profiler::builder().testing().trim_backtraces(Some(4)).build();
    for text in [
        "RETURN COUNT(*), SUM(T.speed) PATTERN A, T+, B; RETURN COUNT(*), SUM(T.speed) PATTERN B, T+, A",
        "RETURN MAX(T.speed), AVG(T.speed) PATTERN A, T+, NOT N, B WHERE T.speed < 50",
        "PATTERN (A, T+)+, B WHERE [key] WITHIN 1 h",
        "PATTERN A, T+ SEMANTICS contiguous GROUP-BY key WITHIN 2 h SLIDE 1 h",
    ] {
        assert_eq!(once_warm(text), (0, 0), "{text}");
    }
    // Closing a window may allocate, but no more for a window of 1,000 events than for one of 100.
    let per_row = |slide| {
        let (allocations, rows) =
            once_warm(&format!("PATTERN A, T+, B WITHIN {} ms SLIDE {slide} ms", 3 * slide));
        allocations.div_ceil(rows as u64)
    };
    assert!(per_row(1000) <= per_row(100) + 1);
}
