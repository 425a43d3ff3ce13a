//! The executor under plans that no optimiser would choose, and the engine under those that it does.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use trendagg_core::{Limits, PlanFinder, Schema, Value};

use super::*;

const TYPES: [&str; 6] = ["A", "B", "C", "D", "E", "N"];
const SECOND: Time = 1_000_000_000;

fn compile(text: &str) -> Workload {
    let schema =
        Schema { columns: ["time", "x", "k"].map(String::from).into(), time: "time".into(), open: false };
    trendagg_query::compile(text, &schema, &Limits::default()).unwrap()
}

/// Events as seconds since the one before, a place in `TYPES`, and a number from which all attributes follow.
fn stream(workload: &Workload, events: impl IntoIterator<Item = (Time, usize, i64)>) -> Batch {
    let (mut batch, mut time) = (Batch::new(workload.layout.fields.len()), 0);
    for (pause, kind, number) in events {
        time += pause * SECOND;
        let value = |name: &str| match name {
            "k" => Value::Int(number / 7),
            _ if number == 0 => Value::Null,
            _ => Value::Int(number - 3),
        };
        let values = workload.layout.fields.iter().map(|field| value(&field.name));
        batch.push(time, workload.layout.type_id(TYPES[kind]), 0, values);
    }
    batch
}

fn answer(engine: &mut dyn Engine, events: &Batch) -> Vec<Row> {
    let mut rows = Vec::new();
    engine.push(events, &mut rows).unwrap();
    engine.finish(&mut rows).unwrap();
    rows.sort_by(Row::order);
    rows
}

fn counter(engine: &dyn Engine, name: &str) -> u64 {
    engine.counters().into_iter().find(|counter| counter.0 == name).unwrap().1
}

/// Queries that are runs of one long pattern, so that they overlap in many ways.
fn workloads() -> impl Strategy<Value = String> {
    let step = (0..8_usize, select(&["", "", "+"][..]), select(&["", "", "", "", ", NOT N"][..]));
    let query = (0..3_usize, 3..=5_usize, 0..5_usize, 0..5_usize, prop::bool::weighted(0.2));
    let partitions = select(&["", "", "WHERE C.x > -2", "WHERE [k]", "GROUP-BY C.k"][..]);
    let windows = select(&["", "WITHIN 12 s", "WITHIN 14 s SLIDE 3 s", "WITHIN 9 s SLIDE 11 s"][..]);
    let parts = (prop::array::uniform5(step), prop::collection::vec(query, 2..5), partitions, windows);
    parts.prop_map(|(steps, queries, partitions, windows)| {
        let step = |place: usize| {
            let (kind, repeats, gap) = steps[place];
            format!("{} {}{repeats}{gap}", TYPES[if kind == 0 { 0 } else { place }], TYPES[place])
        };
        let query = |(first, end, summed, bounded, opens): (usize, usize, usize, usize, bool)| {
            let [summed, bounded] = [summed, bounded].map(|place| TYPES[place.clamp(first, end - 1)]);
            let pattern = Vec::from_iter((first..end).map(step)).join(", ");
            let opening = if opens { "NOT N, " } else { "" };
            format!(
                "RETURN COUNT(*), SUM({summed}.x), COUNT(C), MAX({bounded}.x) \
                 PATTERN {opening}{pattern} {partitions} {windows}\n"
            )
        };
        queries.into_iter().map(query).collect()
    })
}

/// Streams that mostly follow the order of `TYPES`, so that long patterns match.
fn events() -> impl Strategy<Value = Vec<(Time, usize, i64)>> {
    let event = (select(&[0, 1, 1, 1, 2][..]), select(&[0, 1, 1, 1, 1, 2, 5][..]), 0..9_i64);
    prop::collection::vec(event, 10..24).prop_map(|mut events| {
        (1..events.len()).for_each(|at| events[at].1 = (events[at - 1].1 + events[at].1) % TYPES.len());
        events
    })
}

/// Every independent set of the graph, beneficial or not.
fn valid_plans(graph: &Plan) -> Vec<Vec<usize>> {
    let mut plans = vec![Vec::new()];
    for vertex in 0..graph.candidates().count() {
        let fits = |plan: &&Vec<usize>| graph.conflicts(vertex).all(|rival| !plan.contains(&rival));
        plans.extend(Vec::from_iter(plans.iter().filter(fits).map(|plan| [&plan[..], &[vertex]].concat())));
    }
    plans
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(2018), ..ProptestConfig::default() })]

    #[test]
    fn every_valid_plan_gives_the_oracles_answer(text in workloads(), events in events()) {
        let (workload, settings) = (compile(&text), Settings::default());
        let events = stream(&workload, events);
        let wanted = answer(&mut *trendagg_oracle::build(&workload, &settings).unwrap(), &events);
        let graph = plan(&workload, &settings, &Batch::default()).unwrap();
        let candidates: Vec<_> = graph.candidates().map(|(candidate, _)| candidate).collect();
        for vertices in valid_plans(&graph) {
            let shared: Vec<_> = vertices.into_iter().map(|vertex| candidates[vertex]).collect();
            let got = answer(&mut *execute(&workload, &settings, &shared).unwrap(), &events);
            prop_assert_eq!(&got, &wanted, "{:?}", shared);
        }
    }
}

#[test]
fn a_sub_pattern_in_the_middle_is_counted_once_and_combined() {
    let workload =
        compile("PATTERN A, B, C, D WITHIN 9 s SLIDE 8 s; PATTERN E, B, C, N WITHIN 9 s SLIDE 8 s");
    let events = stream(&workload, [0, 4, 1, 0, 1, 2, 3, 5].map(|kind| (1, kind, 0)));
    let graph = plan(&workload, &Settings::default(), &events).unwrap();
    let middle: Vec<_> = graph.candidates().map(|(candidate, _)| candidate).collect();
    let mut engine = execute(&workload, &Settings::default(), &middle).unwrap();
    let counts: Vec<_> = answer(&mut *engine, &events).iter().map(|row| row.cells[0].clone()).collect();
    assert_eq!(counts, [Some(3.into()), Some(2.into())]);
    // C updates the rows of the two Bs, once for both queries.
    assert_eq!(counter(&*engine, "prefix_updates"), 2);
    assert!(counter(&*engine, "combinations") >= 4);
}

#[test]
fn each_finder_shares_a_common_beginning_and_does_less_than_aseq() {
    let query = |last| format!("PATTERN A, B, C, {last} WITHIN 60 s SLIDE 10 s\n");
    let workload = compile(&["D", "E", "N"].map(query).concat());
    let events = stream(&workload, (0..300).map(|at| (1, at % 6, 0)));
    let mut aseq = trendagg_aseq::build(&workload, &Settings::default()).unwrap();
    let wanted = answer(&mut *aseq, &events);
    for finder in [PlanFinder::Greedy, PlanFinder::Exhaustive, PlanFinder::Sharon] {
        let mut settings = Settings::default();
        settings.plan_finder = finder;
        let mut sharon = build(&workload, &settings).unwrap();
        assert_eq!(answer(&mut *sharon, &events), wanted);
        assert_eq!(counter(&*sharon, "shared_patterns"), 1);
        assert_eq!(counter(&*sharon, "plan_is_optimal") == 1, finder != PlanFinder::Greedy);
        assert!(counter(&*sharon, "prefix_updates") * 4 < counter(&*aseq, "prefix_updates"));
    }
}

#[test]
fn sampling_does_not_hold_back_a_window_that_has_ended() {
    let workload = compile("PATTERN A, B WITHIN 10 s");
    let (mut engine, mut rows) = (build(&workload, &Settings::default()).unwrap(), Vec::new());
    engine.push(&stream(&workload, [(1, 0, 0), (1, 1, 0)]), &mut rows).unwrap();
    engine.advance(10 * SECOND - 1, &mut rows).unwrap();
    assert!(rows.is_empty() && engine.counters().is_empty());
    engine.advance(10 * SECOND, &mut rows).unwrap();
    assert_eq!(rows.len(), 1);
}
