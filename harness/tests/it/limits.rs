//! Past a stated limit the status is 3, the message names the flag, and the flag raises the limit.

use crate::{Desk, ticks};

#[track_caller]
fn assert_limit(query: &str, events: u32, flags: &str, flag: &str, [low, high]: [u32; 2]) {
    let desk = Desk::new(query, &ticks(0..events));
    assert_eq!(desk.run(&format!("{flags} {flag} {low}")).says(3, &["limit", flag]).out, "");
    desk.run(&format!("{flags} {flag} {high}")).answer();
}

#[test]
fn bytes_of_queries_and_of_a_line() {
    assert_limit("PATTERN A+", 1, "", "--max-query-bytes", [9, 10]);
    assert_limit("PATTERN A+", 1, "", "--max-line-bytes", [5, 100]);
}

#[test]
fn template_states() {
    assert_limit("PATTERN A{20}", 1, "", "--max-states", [10, 100]);
}

#[test]
fn windows_per_event_and_digits_on_every_engine() {
    for entry in trendagg::engine::Registry::default().entries() {
        let engine = format!("--engine {}", entry.name());
        assert_limit("PATTERN A WITHIN 100 s SLIDE 1 s", 1, &engine, "--max-overlap", [99, 100]);
        if !matches!(entry.name(), "oracle" | "mcep") {
            assert_limit("PATTERN A+", 200, &engine, "--max-digits", [30, 100]);
        }
    }
}

#[test]
fn an_engines_own_limit_names_an_engine_without_it() {
    assert_limit("PATTERN A+", 10, "--engine oracle", "--max-trends", [100, 10_000]);
    assert_limit("PATTERN A+", 10, "--engine aseq", "--max-unroll", [5, 10]);
    Desk::new("PATTERN A+", &ticks(0..10)).run("--engine mcep --max-trends 9").says(3, &["--engine auto"]);
}
