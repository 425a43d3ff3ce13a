//! The experiments give every structure the same work.

use crate::experiments::{Algorithm, ExperimentError, Operation, Operator, Replay, Rounds, Shape, Sizes};

fn shape(window: usize, bulk: usize, distance: usize) -> Shape {
    Shape { window, bulk, distance, single_inserts: false }
}

#[test]
fn every_structure_gives_the_expected_checksum_or_declines() {
    for ((_, algorithm), (_, operator)) in
        Algorithm::NAMES.into_iter().flat_map(|a| Operator::NAMES.map(|o| (a, o)))
    {
        for shape in [shape(60, 1, 0), shape(60, 7, 0), shape(60, 7, 20)] {
            match Rounds::new(algorithm, operator, shape) {
                Ok(mut rounds) => {
                    rounds.run(100);
                    assert_eq!(rounds.sample(10, Operation::Insert).len(), 10);
                    assert_eq!(rounds.check(), Ok(()), "{algorithm} {operator:?} {shape:?}");
                }
                Err(error) => assert_eq!((error, shape.distance), (ExperimentError::Declined(algorithm), 20)),
            }
        }
    }
}

#[test]
fn a_round_slides_the_stream() {
    let mut rounds = Rounds::new(Algorithm::Amta, Operator::Sum, shape(3, 2, 0)).unwrap();
    rounds.run(2);
    assert_eq!(rounds.checksum(), f64::from((3 + 4 + 5) + (5 + 6 + 7)));
    for wrong in [shape(3, 0, 0), shape(3, 4, 0), shape(3, 2, 2), shape(3, 1, 9), shape(usize::MAX, 1, 0)] {
        let refused = Rounds::new(Algorithm::Recalculation, Operator::Sum, wrong);
        assert!(matches!(refused, Err(ExperimentError::Invalid(_))));
    }
}

#[test]
fn a_replay_skips_the_expired_and_starts_at_the_first_eviction() {
    let items = [(1, 1), (5, 2), (3, 4), (13, 8), (2, 16), (4, 32), (13, 64)];
    let mut replay = Replay::new(Algorithm::BulkFiba(None), Operator::Sum, &items, 10).unwrap();
    assert_eq!((replay.remaining(), replay.checksum()), (3, f64::from(1 + 3 + 7)));
    assert_eq!(replay.sample(Operation::Step).len(), 3);
    assert_eq!((replay.check(), replay.checksum()), (Ok(()), f64::from(11 + 10 + 42 + 106)));
    let sizes =
        [(2, 2, 0), (3, 0, 2), (3, 0, 0)].map(|(window, bulk, distance)| Sizes { window, bulk, distance });
    assert_eq!(replay.sizes(), sizes);
    let declined = Replay::new(Algorithm::DabaLite, Operator::Sum, &items, 10);
    assert_eq!(declined.err(), Some(ExperimentError::Declined(Algorithm::DabaLite)));
}

#[test]
fn names_are_read_as_they_are_written() {
    for name in ["bulk-fiba", "bulk-fiba:4", "looping-fiba:16", "daba-lite"] {
        assert_eq!(name.parse::<Algorithm>().unwrap().to_string(), name);
    }
    for name in ["fiba", "bulk-fiba:1", "bulk-fiba:", "amta:4"] {
        assert!(name.parse::<Algorithm>().is_err());
    }
}
