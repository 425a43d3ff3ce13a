//! Bulk FiBA against recalculation, with the invariant checker after every operation.

use std::fmt::Debug;
use std::ops::Bound;
use std::rc::Rc;

use proptest::collection::vec;
use proptest::prelude::*;

use super::{Affine, Concatenation, arity, seeded};
use crate::fiba::check::{CUT_CASES, CutCase};
use crate::{BulkFiba, LoopingFiba, MinArity, Monoid, OrderError, OutOfOrderWindow, Recalculation, Window};

#[derive(Clone, Debug)]
enum Operation {
    Insert(i16),
    /// Inserts this many items after the youngest.
    Append(i16),
    BulkInsert(Vec<i16>),
    Evict(i16),
    EvictOldest(u8),
    EvictYoungest(u8),
    BulkEvict(i16),
    ReleaseGarbage,
}

type Range = (Bound<i16>, Bound<i16>);

/// Times are offsets from the oldest entry, and dense enough to collide often.
fn script() -> impl Strategy<Value = Vec<(Operation, Range)>> {
    let time = || -20i16..200;
    let run = (time(), 0i16..60).prop_map(|(start, length)| (start..start + length).collect());
    let operation = prop_oneof![
        6 => time().prop_map(Operation::Insert),
        2 => (1i16..20).prop_map(Operation::Append),
        2 => vec(time(), 0..50).prop_map(Operation::BulkInsert),
        1 => run.prop_map(Operation::BulkInsert),
        8 => time().prop_map(Operation::Evict),
        2 => (1u8..12).prop_map(Operation::EvictOldest),
        1 => (1u8..12).prop_map(Operation::EvictYoungest),
        2 => prop_oneof![3 => -2i16..30, 1 => time()].prop_map(Operation::BulkEvict),
        1 => Just(Operation::ReleaseGarbage),
    ];
    let bound = move || {
        prop_oneof![
            Just(Bound::Unbounded),
            time().prop_map(Bound::Included),
            time().prop_map(Bound::Excluded)
        ]
    };
    vec((operation, (bound(), bound())), 1..60)
}

/// A tree and its model, which are compared after each change.
#[derive(Clone)]
struct Pair<M: Monoid> {
    fiba: BulkFiba<i16, M>,
    model: Recalculation<i16, M>,
    lift: fn(u16) -> M::Partial,
    items: u16,
}

impl<M: Monoid<Partial: PartialEq + Debug> + Clone> Pair<M> {
    fn new(monoid: M, min_arity: MinArity, lift: fn(u16) -> M::Partial) -> Self {
        let fiba = BulkFiba::with_min_arity(monoid.clone(), min_arity);
        Self { fiba, model: Recalculation::new(monoid), lift, items: 0 }
    }

    fn item(&mut self) -> M::Partial {
        self.items += 1;
        (self.lift)(self.items)
    }

    fn check(&self) {
        let Self { fiba, model, .. } = self;
        assert_eq!(fiba.tree.check(fiba.monoid()), Vec::from_iter(model.entries.clone()));
        assert_eq!(fiba.query(), model.query());
        assert_eq!((fiba.oldest(), fiba.youngest()), (model.oldest(), model.youngest()));
    }

    fn check_reads(&self, range: Range) {
        assert_eq!(self.fiba.range_query(range), self.model.range_query(range), "{range:?}");
        if let Bound::Included(time) | Bound::Excluded(time) = range.0 {
            let first = self.model.entries.range(time..).next().map(|(&time, value)| (time, value));
            assert_eq!(self.fiba.tree.first_from(time), first);
            assert_eq!(self.fiba.tree.get(time), self.model.entries.get(&time));
        }
    }

    fn insert(&mut self, time: i16) {
        let item = self.item();
        self.fiba.insert(time, item.clone()).unwrap();
        self.model.insert(time, item).unwrap();
        self.check();
    }

    fn evict(&mut self, time: i16) {
        assert_eq!(self.fiba.evict(time), self.model.evict(time));
        self.check();
    }

    fn bulk_evict(&mut self, time: i16) {
        self.fiba.bulk_evict(time);
        self.model.bulk_evict(time);
        self.check();
    }

    fn play(&mut self, script: &[(Operation, Range)]) {
        for (operation, (from, to)) in script {
            let (base, youngest) = (self.model.oldest().unwrap_or(0), self.model.youngest().unwrap_or(0));
            match *operation {
                Operation::Insert(offset) => self.insert(base + offset),
                Operation::Append(count) => (1..=count).for_each(|step| self.insert(youngest + step)),
                Operation::BulkInsert(ref offsets) => {
                    let mut batch: Vec<_> =
                        offsets.iter().map(|offset| (base + offset, self.item())).collect();
                    batch.sort_by_key(|item| item.0);
                    self.model.bulk_insert(&mut batch.clone()).unwrap();
                    self.fiba.bulk_insert(&mut batch).unwrap();
                    assert!(batch.is_empty());
                }
                Operation::Evict(offset) => self.evict(base + offset),
                Operation::EvictOldest(count) => (0..count).for_each(|_| {
                    self.fiba.evict_oldest();
                    self.model.evict_oldest();
                    self.check();
                }),
                Operation::EvictYoungest(count) => {
                    (0..count).for_each(|_| self.evict(self.model.youngest().unwrap_or(0)));
                }
                Operation::BulkEvict(offset) => self.bulk_evict(base + offset),
                Operation::ReleaseGarbage => self.fiba.release_garbage(),
            }
            self.check();
            self.check_reads((from.map(|offset| base + offset), to.map(|offset| base + offset)));
        }
    }
}

fn affine_pair(min_arity: MinArity) -> Pair<Affine> {
    Pair::new(Affine::default(), min_arity, |item| Affine::item(item.into()))
}

/// Partials that all share one counter of references, so that a leak or a second drop shows in its count.
struct Tracked(Rc<()>);

impl Monoid for Tracked {
    type Partial = Option<Rc<()>>;

    fn identity(&self) -> Self::Partial {
        None
    }

    fn combine(&self, older: &Self::Partial, younger: &Self::Partial) -> Self::Partial {
        older.as_ref().or(younger.as_ref()).map(|_| self.0.clone())
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn agrees_with_recalculation_on_lists(min_arity in 2usize..=3, script in script()) {
        Pair::new(Concatenation, arity(min_arity), |item| vec![item]).play(&script);
    }

    #[test]
    fn agrees_with_recalculation_on_affine_maps(leaf in 2u16..=8, inner in 2u16..=4, script in script()) {
        affine_pair(MinArity { leaf, inner }).play(&script);
    }

    #[test]
    fn each_value_is_dropped_exactly_once(times in vec(0u16..400, 0..300), cut in 0u16..400) {
        let products = Rc::new(());
        let mut window = BulkFiba::with_min_arity(Tracked(products.clone()), arity(2));
        let values: Vec<_> = (0..500).map(|_| Rc::new(())).collect();
        let item = |time: u16| Some(values[usize::from(time)].clone());
        times.iter().for_each(|&time| window.insert(time, item(time)).unwrap());
        window.bulk_evict(cut);
        window.evict_oldest();
        window.bulk_insert(&mut (400..500).map(|time| (time, item(time))).collect()).unwrap();

        window.release_garbage();
        let evicted = &values[..window.oldest().unwrap().into()];
        assert!(evicted.iter().all(|value| Rc::strong_count(value) == 1));
        window.bulk_evict(450);
        drop(window);
        assert!(values.iter().chain([&products]).all(|value| Rc::strong_count(value) == 1));
    }
}

#[test]
fn every_cut_evict_and_range_of_small_trees_is_right_and_every_case_is_reached() {
    let mut runner = proptest::test_runner::TestRunner::new(seeded(24));
    let outcome = runner.run(&(2usize..=3, vec(0i16..90, 0..120)), |(min_arity, times)| {
        let mut pair = affine_pair(arity(min_arity));
        times.iter().for_each(|&time| pair.insert(time));
        pair.bulk_evict(1);
        for time in -1..91 {
            pair.clone().bulk_evict(time);
            pair.clone().evict(time);
            (-1..91).step_by(7).for_each(|to| pair.check_reads((Bound::Excluded(time), Bound::Included(to))));
        }
        Ok(())
    });
    outcome.unwrap();
    use CutCase::*;
    assert_eq!(
        CUT_CASES.take(),
        [NewRoot, EnoughLeft, Move, MergeSiblings, MergeCousins, MergeShrinksRoot].into()
    );
}

#[test]
fn the_extreme_times_are_ordinary() {
    let mut pair = affine_pair(arity(2));
    pair.bulk_evict(i16::MAX);
    (0..20).flat_map(|step| [i16::MAX - step, i16::MIN + step]).for_each(|time| pair.insert(time));
    let bounds = [i16::MIN, 0, i16::MAX].map(|time| [Bound::Included(time), Bound::Excluded(time)]).concat();
    bounds.iter().for_each(|&from| bounds.iter().for_each(|&to| pair.check_reads((from, to))));
    pair.bulk_evict(i16::MIN);
    pair.bulk_evict(i16::MAX);
    assert!(pair.fiba.is_empty());
}

#[test]
fn an_unsorted_batch_changes_nothing() {
    fn refuses(mut window: impl Window<Time = i16, Monoid = Concatenation>) {
        window.insert(1, vec![1]).unwrap();
        let mut batch = vec![(2, vec![2]), (2, vec![3]), (4, vec![4]), (3, vec![5])];
        let before = batch.clone();
        assert_eq!(window.bulk_insert(&mut batch), Err(OrderError::Unsorted { index: 3 }));
        assert_eq!((window.query(), batch), (vec![1], before));
    }
    refuses(BulkFiba::new(Concatenation));
    refuses(LoopingFiba::new(Concatenation));
    refuses(Recalculation::new(Concatenation));
    refuses(crate::Amta::new(Concatenation));
    refuses(crate::DabaLite::new(Concatenation));
    refuses(crate::TwoStacksLite::new(Concatenation));
}

#[test]
fn a_merge_function_can_replace_values() {
    let mut tree = crate::FibaTree::new(&Concatenation, arity(2));
    (0..30).for_each(|time| tree.insert(&Concatenation, time, vec![time]));
    let mut batch = (0..29).map(|time| (time, vec![100 + time])).collect();
    tree.bulk_insert_with(&Concatenation, &mut batch, |old, new| *old = new).unwrap();
    tree.insert_with(&Concatenation, 29, vec![129], |old, new| *old = new);
    tree.check(&Concatenation);
    assert_eq!(tree.query(&Concatenation), Vec::from_iter(100..130));
}
