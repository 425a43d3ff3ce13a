//! The shapes of templates and automata. The engines' tests against the oracle cover what they count.

use trendagg_core::Limits;
use trendagg_query::{Automaton, Template, Way};

use crate::query;

fn template(pattern: &str) -> Template {
    Template::of(&query(&format!("PATTERN {pattern}")), &Limits::default()).unwrap()
}

fn automaton(pattern: &str) -> Automaton {
    Automaton::new(template(pattern), &Limits::default())
}

fn way(to: Option<usize>, guards: &[usize]) -> Way {
    Way { to, guards: guards.into() }
}

#[test]
fn a_not_guards_every_way_across_it() {
    let template = template("A, NOT N, B?, NOT M");
    assert_eq!(template.places[0].ways, [way(None, &[0, 1]), way(Some(1), &[0])]);
    assert_eq!(template.places[1].ways, [way(None, &[1])]);
}

#[test]
fn a_way_with_more_guards_than_its_twin_is_dropped() {
    assert_eq!(template("(A+, NOT N)+").places[0].ways, [way(None, &[0]), way(Some(0), &[])]);
}

#[test]
fn counts_unroll_to_a_number_of_ways_that_is_linear() {
    for pattern in ["A{0,1000}", "(A?){1000}"] {
        assert_eq!(template(pattern).places.iter().map(|place| place.ways.len()).sum::<usize>(), 1999);
    }
}

#[test]
fn the_empty_trend_never_shares_a_state() {
    let mut automaton = automaton("(A, B)*, C");
    let after_a = automaton.step(Automaton::START, 0).unwrap().unwrap();
    let after_b = automaton.step(after_a, 1).unwrap().unwrap();
    assert_eq!(automaton.ways(after_b), automaton.ways(Automaton::START));
    assert!(automaton.is_start(Automaton::START) && !automaton.is_start(after_b));
}

#[test]
fn closing_keeps_the_other_ways() {
    let mut automaton = automaton("A+, NOT N");
    let open = automaton.step(Automaton::START, 0).unwrap().unwrap();
    let closed = automaton.close(open, 0).unwrap().unwrap();
    assert!(automaton.can_stop(open) && !automaton.can_stop(closed));
    assert_eq!(automaton.step(closed, 0), Ok(Some(open)));
    assert_eq!(automaton.only_stop(closed), Ok(None));
}

#[test]
fn exploring_gives_up_on_an_exponential_automaton() {
    let mut automaton = automaton("(A|B)*, A, (A|B){12}");
    assert!(!automaton.explore(false, 100) && automaton.states() < 110);
    assert!(automaton.explore(false, 10_000));
    assert_eq!(automaton.states(), 8_193);
}
