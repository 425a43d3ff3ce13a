use super::*;
use crate::claim::Verdict;
use crate::metric::{Unit, show_ratio};

fn point(x: f64, engine: &str, seconds: &[f64]) -> Point {
    let timed = !seconds.is_empty();
    Point {
        variant: String::new(),
        x: X::Number(x),
        engine: engine.into(),
        job: String::new(),
        outcome: if timed { Outcome::Measured } else { Outcome::Timeout(2.0) },
        confirmed_by: Vec::new(),
        samples: timed.then(|| ("seconds".to_owned(), seconds.to_vec())).into_iter().collect(),
        histograms: timed.then(|| ("seconds".to_owned(), vec![(1e-6, 900), (1e-3, 1)])).into_iter().collect(),
    }
}

/// `slow` takes 5 and 50 times as long as `auto`, and then over 200 times.
fn record(slow: &str) -> Record {
    let figure = |violin| Figure { metric: "seconds".into(), violin, ..Figure::default() };
    let points = [(1.0, &[0.05][..]), (10.0, &[0.4, 0.5, 0.9]), (100.0, &[])];
    Record {
        version: Record::VERSION,
        name: "../a b".into(),
        presentation: Presentation {
            title: slow.into(),
            figures: vec![figure(false), figure(true)],
            ..Presentation::default()
        },
        points: points
            .iter()
            .flat_map(|&(x, seconds)| [point(x, slow, seconds), point(x, "auto", &[0.01])])
            .collect(),
        ..Record::default()
    }
}

#[test]
fn values_read_well() {
    let seconds = [1e-9, 9.9996e-4, 0.01234, 120.0, 0.0].map(|value| Unit::Seconds.show(value));
    assert_eq!(seconds, ["1 ns", "1 ms", "12.3 ms", "120 s", "0 s"]);
    assert_eq!([0.5, 1e6, 2e30].map(|value| Unit::Count.show(value)), ["0.5", "1M", "2e30"]);
    assert_eq!([0.456_7, 123.4, 1_234_567.0].map(show_ratio), ["0.457", "123", "1,230,000"]);
}

#[test]
fn a_record_survives_its_json_and_another_version_is_refused() {
    let json = record("slow").to_json();
    assert_eq!(Record::from_json(&json).unwrap().to_json(), json);
    assert!(Record::from_json(r#"{"version":2}"#).unwrap_err().contains("version 2"));
}

#[test]
fn verdicts_follow_the_rule_and_a_timeout_is_a_bound() {
    let claim = |least| Claim {
        of: Some("slow".into()),
        to: Some("auto".into()),
        at_least: Some(least),
        ..Claim::default()
    };
    let verdict = |claim: Claim| claim.judge(&record("slow")).verdict;
    assert_eq!(claim(4.0).judge(&record("slow")).measured, "5× to > 200× (slow / auto, seconds)");
    assert_eq!(verdict(claim(4.0)), Verdict::Holds);
    assert_eq!(verdict(claim(100.0)), Verdict::HoldsInPart);
    assert_eq!(verdict(Claim { somewhere: true, ..claim(100.0) }), Verdict::Holds);
    assert_eq!(verdict(claim(1000.0)), Verdict::DoesNotHold);
    assert_eq!(verdict(Claim { in_part: Some(10.0), ..claim(1000.0) }), Verdict::HoldsInPart);
    assert_eq!(verdict(Claim { at: Some(X::Number(100.0)), ..claim(1000.0) }), Verdict::NotTested);
}

#[test]
fn a_comparison_calls_a_change_only_outside_the_spread() {
    let mut new = record("slow");
    new.points[0] = point(1.0, "slow", &[0.1]);
    new.points[2] = point(10.0, "slow", &[0.6]);
    let table = compare(&record("slow"), &new, "seconds");
    assert_eq!(table[1], ["1", "slow", "50 ms", "100 ms", "2", "2 to 2", "higher"]);
    assert_eq!(table[3], ["10", "slow", "500 ms", "600 ms", "1.2", "0.667 to 1.5", ""]);
    assert_eq!(table[5][2..4], ["timeout", "timeout"]);
}

#[test]
fn figures_have_their_numbers_safe_names_and_the_same_bytes_each_time() {
    let [first, second] = [(); 2].map(|()| record("slow").figures());
    assert_eq!([&first[0].name, &first[1].name], ["a-b-seconds", "a-b-seconds-2"]);
    assert_eq!(first[0].table[3], ["10", "slow", "measured", "seconds", "0.5", "0.4", "0.9", "3"]);
    assert!(first[0].picture.svg().contains("Over 2 s: slow."));
    assert_eq!(first[1].picture.svg(), second[1].picture.svg());
    assert_eq!(first[0].picture.png(), second[0].picture.png());
}

#[test]
fn names_stay_text() {
    let records = [record("<script>\u{1}|&")];
    let page = report_html(&records);
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script") && !page.contains('\u{1}'));
    assert!(claims_markdown(&records).contains(r"| \<script>\\u{1}\|\& | 5 to > 200 |"));
}

#[test]
fn counts_past_a_double_get_a_logarithmic_axis() {
    let reading =
        |step: i32| Reading { time: f64::from(step) * 60.0, negative: false, log10: f64::from(step) };
    let curve = Curve { name: "q1".into(), readings: (0..3000).map(reading).collect() };
    let svg = over_time("q1", "COUNT(*)", &[curve], true).svg();
    assert!(svg.contains("\n2000\n") && svg.contains("Jan 02 00:00"), "{svg}");
    assert!(over_time("none", "COUNT(*)", &[], false).svg().contains("none"));
}
