//! The first-in, first-out structures against a plain queue, with their own checkers after every operation.

use proptest::collection::vec;
use proptest::prelude::*;

use super::{Concatenation, product, seeded};
use crate::{Amta, DabaLite, OrderError, TwoStacksLite, Window};

#[derive(Clone, Debug)]
enum Operation {
    /// The gap to the youngest item, which may be none.
    Insert(u16),
    BulkInsert(Vec<u16>),
    InsertLate,
    EvictOldest,
    /// The offset from the oldest item.
    BulkEvict(u16),
}

fn script() -> impl Strategy<Value = Vec<Operation>> {
    let operation = prop_oneof![
        10 => (0u16..3).prop_map(Operation::Insert),
        1 => vec(0u16..3, 0..30).prop_map(Operation::BulkInsert),
        1 => Just(Operation::InsertLate),
        12 => Just(Operation::EvictOldest),
        1 => (0u16..25).prop_map(Operation::BulkEvict),
    ];
    vec(operation, 1..200)
}

fn play<W: Window<Time = u16, Monoid = Concatenation>>(
    mut window: W,
    check: fn(&W, &[Vec<u16>]),
    script: &[Operation],
) {
    let mut model: Vec<(u16, Vec<u16>)> = Vec::new();
    let (mut now, mut count) = (1, 0);
    let mut next = |gap| {
        (now, count) = (now + gap, count + 1);
        (now, vec![count])
    };
    for operation in script {
        match operation {
            Operation::Insert(gap) => {
                let (time, item) = model.push_mut(next(*gap)).clone();
                window.insert(time, item).unwrap();
            }
            Operation::BulkInsert(gaps) => {
                let mut batch: Vec<_> = gaps.iter().map(|&gap| next(gap)).collect();
                model.extend(batch.clone());
                window.bulk_insert(&mut batch).unwrap();
            }
            Operation::InsertLate => {
                let Some(youngest) = window.youngest() else { continue };
                let mut batch = vec![(youngest - 1, vec![0]), (youngest, vec![0])];
                assert_eq!((window.bulk_insert(&mut batch), batch.len()), (Err(OrderError::Late), 2));
            }
            Operation::EvictOldest => {
                model.drain(..model.len().min(1));
                window.evict_oldest();
            }
            Operation::BulkEvict(offset) => {
                let time = window.oldest().unwrap_or(1) - 1 + offset;
                model.retain(|item| item.0 > time);
                window.bulk_evict(time);
            }
        }
        let (times, items): (Vec<_>, Vec<_>) = model.iter().cloned().unzip();
        assert_eq!(window.query(), product(&Concatenation, &items));
        assert_eq!(window.len(), items.len());
        assert_eq!((window.oldest(), window.youngest()), (times.first().copied(), times.last().copied()));
        check(&window, &items);
    }
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn amta_agrees_with_a_queue(script in script()) {
        play(Amta::new(Concatenation), Amta::check, &script);
    }

    #[test]
    fn daba_lite_agrees_with_a_queue(script in script()) {
        play(DabaLite::new(Concatenation), DabaLite::check, &script);
    }

    #[test]
    fn two_stacks_lite_agrees_with_a_queue(script in script()) {
        play(TwoStacksLite::new(Concatenation), TwoStacksLite::check, &script);
    }
}
