//! The three formats.

use crate::{Desk, ticks};

const HOSTILE: &str = "time,type,k\n1,A,=1+1\n1,A,\"a,\"\"b\"\"\nc\"\n1,A,\u{1b}[2J\n1,A,-5\n";

#[test]
fn csv_quotes_text_and_disarms_formulas() {
    let rows = Desk::new("RETURN k, COUNT(*) AS \"@n\" PATTERN A GROUP-BY k", HOSTILE).run("").answer();
    let wanted = "query,window_start,window_end,k,'@n\nq1,,,-5,1\nq1,,,\u{1b}[2J,1\nq1,,,'=1+1,1\nq1,,,\"a,\"\"b\"\"\nc\",1\n";
    assert_eq!(rows, wanted);
}

#[test]
fn jsonl_keeps_text_as_it_is() {
    let rows = Desk::new("PATTERN A GROUP-BY k", HOSTILE).run("--format jsonl").answer();
    let keys = rows.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()["k"].clone());
    assert_eq!(
        keys.collect::<serde_json::Value>(),
        serde_json::json!([-5, "\u{1b}[2J", "=1+1", "a,\"b\"\nc"])
    );
}

#[test]
fn the_table_escapes_control_characters() {
    let table = Desk::new("PATTERN A GROUP-BY k", HOSTILE).run("--format table").answer();
    assert!(
        table.lines().count() == 6 && table.contains("\\u{1b}[2J") && !table.contains('\u{1b}'),
        "{table}"
    );
}

#[test]
fn the_table_lines_up_wide_text_and_decimal_points() {
    let events = "time,type,k,x\n1,A,東京,1234.5\n2,A,Oslo,0.125\n3,A,Rome,\n";
    let table =
        Desk::new("RETURN k, SUM(A.x) AS x PATTERN A GROUP-BY k", events).run("--format table").answer();
    let wanted = "\
query  k             x
─────  ────  ─────────
q1     Oslo      0.125
q1     Rome   null
q1     東京  1,234.5
";
    assert_eq!(table, wanted);
}

#[test]
fn only_the_table_abbreviates() {
    let desk = Desk::new("PATTERN A+", &ticks(0..100));
    assert!(desk.run("--format table").answer().ends_with(" 1.268e30\n"));
    assert!(desk.run("").answer().ends_with(",1267650600228229401496703205375\n"));
    assert!(desk.run("--format jsonl").answer().ends_with(":\"1267650600228229401496703205375\"}\n"));
}

#[test]
fn instants_are_written_as_the_input_has_them() {
    let desk =
        Desk::new("RETURN MAX(A.time) AS t PATTERN A WITHIN 1 s", "time,type\n2024-03-01 10:00:00.25,A\n");
    assert!(
        desk.run("")
            .answer()
            .ends_with("q1,2024-03-01T10:00:00Z,2024-03-01T10:00:01Z,2024-03-01T10:00:00.25Z\n")
    );
    desk.write("events", "time,type\n-0.5,A\n");
    assert!(desk.run("--time-unit ms").answer().ends_with("q1,-1000,0,-0.5\n"));
}
