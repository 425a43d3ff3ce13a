//! `run`: order, pipes, warnings and exit statuses.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::{Desk, Ended, ticks};

const HEADER: &str = "query,window_start,window_end,COUNT(*)\n";

#[test]
fn a_file_that_goes_back_in_its_last_line_gives_the_sorted_answer() {
    // Far more rows than the buffer holds come before the file proves unsorted.
    let query = "PATTERN A+ WITHIN 2 s SLIDE 1 s";
    let sorted = Desk::new(query, &ticks(0..20_000)).run("").answer();
    assert!(
        sorted.starts_with(&format!("{HEADER}q1,-1,1,1\nq1,0,2,3\n")) && sorted.lines().count() == 20_002
    );
    assert_eq!(Desk::new(query, &ticks((1..20_000).chain([0]))).run("").answer(), sorted);
}

#[test]
fn a_bad_line_in_a_file_leaves_no_rows() {
    let ended = Desk::new("PATTERN A WITHIN 1 s", &(ticks(0..20_000) + "soon,A\n")).run("");
    assert_eq!(ended.says(2, &["events", "line 20002", "soon"]).out, "");
}

#[test]
fn rows_of_several_queries_come_by_window_end_then_query_then_group() {
    let queries = "all: PATTERN A  long: PATTERN A WITHIN 4 s  short: PATTERN A GROUP-BY k WITHIN 2 s";
    let rows = Desk::new(queries, "time,type,k\n0,A,b\n1,A,10\n1,A,\n1,A,9\n3,A,b\n").run("").answer();
    let wanted = "query,window_start,window_end,COUNT(*),k\nshort,0,2,1,\nshort,0,2,1,9\nshort,0,2,1,10\n\
                  short,0,2,1,b\nlong,0,4,5,\nshort,2,4,1,b\nall,,,5,\n";
    assert_eq!(rows, wanted);
}

#[test]
fn a_pipe_gets_a_windows_rows_before_it_ends() {
    let desk = Desk::new("PATTERN A+ WITHIN 10 s", "");
    let mut child =
        desk.command("run queries -").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut events, rows) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    events.write_all(ticks([1, 2, 10]).as_bytes()).unwrap();
    let mut rows = rows.lines().map(Result::unwrap).skip(1);
    assert_eq!(rows.next().unwrap(), "q1,0,10,3");
    drop(events);
    assert_eq!(rows.collect::<Vec<_>>(), ["q1,10,20,1"]);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_pipe_that_goes_back_names_the_line_and_the_flag() {
    let desk = Desk::new("PATTERN A", &ticks([2, 1]));
    desk.shell("cat events | trendagg run queries -").says(2, &["standard input", "line 3", "--lateness"]);
}

#[test]
fn late_events_are_left_out_counted_and_kept() {
    let desk = Desk::new("PATTERN A", &ticks([10, 8, 3]));
    let ended = desk.run("--lateness 2s --late-events late").says(0, &["warning: 1 late event"]);
    assert_eq!(ended.out, format!("{HEADER}q1,,,2\n"));
    assert!(desk.read("late").ends_with("3,A\n"));
}

#[test]
fn a_reader_that_stops_reading_ends_the_run_quietly() {
    let desk = Desk::new("PATTERN A WITHIN 1 s", &ticks(0..20_000));
    let mut child =
        desk.command("run queries events").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(Ended::from(child.wait_with_output().unwrap()).says(0, &[]).errors, "");
}

#[test]
fn an_output_that_cannot_be_written_is_an_error() {
    let desk = Desk::new("PATTERN A", &ticks([1]));
    desk.run("--output missing/rows.csv").says(2, &["missing/rows.csv"]);
    desk.run("--output ./events").says(2, &["is an input"]);
    assert_eq!(desk.read("events"), ticks([1]));
    if cfg!(target_os = "linux") {
        desk.run("--output /dev/full").says(2, &["No space left"]);
        desk.shell("trendagg run queries events > /dev/full").says(2, &["No space left"]);
    }
}

#[test]
fn a_decline_quotes_the_query_and_names_an_engine_that_answers() {
    let desk = Desk::new("PATTERN A\nPATTERN A+, B WHERE A.x < B.x", "time,type,x\n1,A,1\n");
    desk.run("").says(3, &["queries:2", "a pair condition", "--engine oracle"]);
    desk.write("queries", "PATTERN A+ SEMANTICS next");
    desk.run("--engine aseq").says(3, &["`next` semantics", "--engine auto"]);
    desk.run("--engine gretta").says(2, &["gretta", "greta"]);
}

#[test]
fn auto_answers_queries_that_need_different_engines_together() {
    let desk = Desk::new("PATTERN A, B WHERE A.x < B.x  PATTERN A+", "time,type,x\n1,A,1\n2,A,3\n3,B,2\n");
    assert_eq!(desk.run("").answer(), format!("{HEADER}q1,,,1\nq2,,,3\n"));
}

#[test]
fn a_type_that_never_occurs_gets_a_warning_with_those_seen() {
    Desk::new("PATTERN Ay", &ticks([1])).run("").says(0, &["warning", "`Ay`", "`A`"]);
}

#[test]
fn queries_may_be_inline_or_saved_as_utf_16() {
    let (desk, wanted) = (Desk::new("", &ticks([1, 2])), format!("{HEADER}q1,,,3\n"));
    assert_eq!(desk.trendagg("run 'pattern A+' events").answer(), wanted);
    desk.write(
        "queries",
        "\u{feff}PATTERN A+\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    assert_eq!(desk.run("").answer(), wanted);
    desk.write("queries", b"PATTERN A+\n-- caf\xe9");
    desk.run("").says(2, &["line 2", "UTF-8"]);
    desk.trendagg("run pattern.txt events").says(2, &["pattern.txt"]);
}

#[test]
fn statistics_go_to_standard_error() {
    let ended = Desk::new("PATTERN A+", &ticks(0..3)).run("--stats --engine greta");
    assert_eq!(ended.says(0, &["events: 3", "seconds: ", "vertices: 3"]).out, format!("{HEADER}q1,,,7\n"));
}

#[test]
fn a_plot_has_a_line_for_each_group_and_keeps_their_names_text() {
    let desk = Desk::new("PATTERN A+ GROUP-BY k WITHIN 2 s", "time,type,k\n0,A,<b>\n1,A,east\n2,A,east\n");
    desk.run("--plot plot.svg").answer();
    let svg = desk.read("plot.svg");
    assert!(svg.contains("east") && svg.contains("&lt;b&gt;") && !svg.contains("<b>"));
    desk.run("--plot plot.txt").says(2, &[".svg"]);
    desk.trendagg("run 'PATTERN A' events --plot plot.svg").says(2, &["WITHIN"]);
}

#[test]
fn completions_know_the_flags() {
    assert!(Desk::new("", "").trendagg("completions bash").answer().contains("--late-events"));
}
