//! On random rules, and random streams that obey random constraints, every plan agrees with the naive one.

use trendagg_core::{Error, Time};

use super::random::Dice;
use super::{Run, batch, compile};
use crate::plan::{Planner, Tuning};
use crate::program::Head;
use crate::{Constraints, Plan, Rules};

/// `QONCEPT_SEEDS=0..100000` searches for longer.
fn seeds() -> std::ops::Range<u64> {
    let given = std::env::var("QONCEPT_SEEDS").unwrap_or_else(|_| "0..40".into());
    let (first, end) = given.split_once("..").expect("a range");
    first.parse().expect("a number")..end.parse().expect("a number")
}

/// The last line of the first violation, found by the naive plan with each denial read as a rule.
fn first_violation(rules: &Rules, stream: &[String]) -> Option<usize> {
    let mut as_rules = rules.clone();
    as_rules.types.push(crate::program::EventType { name: "violation".into(), ..Default::default() });
    for mut denial in as_rules.denials.drain(..) {
        denial.head = Head::Answer { event_type: rules.types.len(), values: Vec::new() };
        as_rules.clauses.push(denial);
    }
    let events = batch(rules, &stream.join(";"));
    let run = Run::of(&as_rules, &events, Constraints::Ignore, Plan::Naive, Tuning::default()).unwrap();
    run.answers
        .iter()
        .find(|answer| answer.heading.event == "violation")
        .map(|answer| answer.last_line as usize)
}

/// A case's rules, its stream as drawn, and the same without the events that break a constraint.
fn case(seed: u64) -> (String, Rules, [Vec<String>; 2]) {
    let mut dice = Dice::new(seed);
    let text = dice.rules();
    let rules = compile(&text).unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"));
    let drawn = dice.stream();
    let mut obedient = drawn.clone();
    while let Some(line) = first_violation(&rules, &obedient) {
        let span = obedient[line - 1].split(['@', ' ']).nth(1).unwrap();
        obedient[line - 1] = format!("tick@{span}");
    }
    (text, rules, [drawn, obedient])
}

#[test]
fn every_candidate_plan_gives_the_naive_answers_and_none_later() {
    // Cases with: an answer, a tuple dropped by a constraint, an early answer, a rule that never ran.
    let mut seen = [0; 4];
    for seed in seeds() {
        let (text, rules, [_, stream]) = case(seed);
        let events = batch(&rules, &stream.join(";"));
        let run = |constraints, plan, candidate| {
            Run::of(&rules, &events, constraints, plan, Tuning { without: None, candidate }).unwrap()
        };
        let naive = run(Constraints::Ignore, Plan::Naive, 0);
        let mut planner = Planner::new(&rules, false, Tuning::default());
        let candidates =
            rules.clauses.iter().map(|clause| planner.plan(clause).candidates.len()).max().unwrap();
        for (candidate, mode) in
            (0..candidates.max(1)).flat_map(|n| [(n, Constraints::Ignore), (n, Constraints::Trust)])
        {
            let planned = run(mode, Plan::Incremental, candidate);
            let about =
                || format!("seed {seed}, candidate {candidate}, {mode:?}\n{text}\n{}", stream.join("; "));
            assert_eq!(planned.answers(), naive.answers(), "{}", about());
            let times = |run: &Run| run.timed().into_iter().map(|answer| answer.1).collect::<Vec<Time>>();
            assert!(
                times(&planned).iter().zip(times(&naive)).all(|(&at, latest)| at <= latest),
                "{}",
                about()
            );
            if (candidate, mode) == (0, Constraints::Trust) {
                let saved = |what: fn(&crate::Saving) -> u64| {
                    planned.detector.savings().iter().any(|each| what(each) > 0)
                };
                let found = [
                    !naive.answers.is_empty(),
                    saved(|saving| saving.tuples_dropped),
                    saved(|saving| saving.early_answers),
                    saved(|saving| saving.rules_skipped),
                ];
                seen.iter_mut().zip(found).for_each(|(count, found)| *count += u64::from(found));
            }
        }
    }
    let cases = seeds().end - seeds().start;
    assert!(
        seen.iter().zip([50, 15, 2, 2]).all(|(count, percent)| count * 100 >= percent * cases),
        "{seen:?}"
    );
}

#[test]
fn check_stops_exactly_on_the_streams_that_break_a_constraint() {
    for seed in seeds() {
        let (text, rules, streams) = case(seed);
        for (stream, plan) in streams.iter().zip(if seed % 2 == 0 {
            [Plan::Incremental, Plan::Naive]
        } else {
            [Plan::Naive, Plan::Incremental]
        }) {
            let events = batch(&rules, &stream.join(";"));
            let checked = Run::of(&rules, &events, Constraints::Check, plan, Tuning::default());
            let stopped = matches!(checked, Err(Error::Violated { .. }));
            assert_eq!(
                stopped,
                first_violation(&rules, stream).is_some(),
                "seed {seed}\n{text}\n{}",
                stream.join("; ")
            );
        }
    }
}

#[test]
fn without_constraints_any_stream_gives_the_naive_answers_and_misplaced_trust_is_no_crash() {
    for seed in seeds() {
        let mut dice = Dice::new(seed);
        let (text, stream) = (dice.rules(), dice.stream().join("; "));
        let run = |constraints, plan| Run::new(&text, &stream, constraints, plan).unwrap().answers();
        let naive = run(Constraints::Trust, Plan::Naive);
        assert_eq!(run(Constraints::Ignore, Plan::Incremental), naive, "seed {seed}\n{text}\n{stream}");
        run(Constraints::Trust, Plan::Incremental);
    }
}
