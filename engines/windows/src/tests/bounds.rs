//! The complexity bounds, by counting combines.

use super::{Affine, arity};
use crate::{Amta, BulkFiba, DabaLite, LoopingFiba, TwoStacksLite, Window};

const SMALL: u64 = 1 << 12;
const LARGE: u64 = 1 << 16;

/// The mean number of combines in each part of a round, and the most in any one call.
#[derive(Debug, Default)]
struct Cost {
    evict: f64,
    insert: f64,
    worst: [u64; 3],
}

fn fiba() -> BulkFiba<u64, Affine> {
    BulkFiba::with_min_arity(Affine::default(), arity(2))
}

/// Runs rounds of evict, insert and query on a window of `n` entries, of which `d` are parked in the future.
fn cost(mut window: impl Window<Time = u64, Monoid = Affine>, n: u64, m: u64, d: u64, rounds: u64) -> Cost {
    let batch =
        |times: std::ops::Range<u64>| times.map(|time| (time, Affine::item(time))).collect::<Vec<_>>();
    window.bulk_insert(&mut batch(0..n - d)).unwrap();
    window.bulk_insert(&mut batch(1 << 40..(1 << 40) + d)).unwrap();
    window.monoid().combines.take();
    let mut cost = Cost::default();
    for start in (0..rounds).map(|round| round * m) {
        match m {
            1 => window.evict_oldest(),
            _ => window.bulk_evict(start + m - 1),
        }
        let evict = window.monoid().combines.take();
        window.bulk_insert(&mut batch(start + n - d..start + n - d + m)).unwrap();
        let insert = window.monoid().combines.take();
        window.query();
        let counts = [evict, insert, window.monoid().combines.take()];
        cost.evict += evict as f64 / rounds as f64;
        cost.insert += insert as f64 / rounds as f64;
        cost.worst = std::array::from_fn(|part| cost.worst[part].max(counts[part]));
    }
    assert_eq!(window.len() as u64, n);
    cost
}

#[track_caller]
fn assert_flat(small_window: f64, large_window: f64) {
    assert!(large_window <= 1.1 * small_window, "{small_window} grew to {large_window}");
}

/// The costs are for sizes that grow by a constant factor, so they should grow by a constant step.
#[track_caller]
fn assert_logarithmic([low, middle, high]: [f64; 3]) {
    assert!(low < middle && middle < high && high - middle < 2.0 * (middle - low), "{low}, {middle}, {high}");
}

#[test]
fn bulk_evict_grows_with_log_m_and_not_with_n() {
    let evict = |n, m| cost(fiba(), n, m, 0, 100).evict;
    assert_logarithmic([8, 64, 512].map(|m| evict(LARGE, m)));
    assert_flat(evict(SMALL, 64), evict(LARGE, 64));
    let looping = LoopingFiba::with_min_arity(Affine::default(), arity(2));
    assert!(cost(looping, SMALL, 512, 0, 20).evict > 20.0 * evict(SMALL, 512));
}

#[test]
fn insert_grows_with_log_d_and_not_with_n() {
    let insert = |n, d| cost(fiba(), n, 1, d, 2000).insert;
    assert_logarithmic([16, 256, 4096].map(|d| insert(LARGE, d)));
    assert_flat(insert(SMALL, 0), insert(LARGE, 0));
    assert_flat(insert(SMALL, 64), insert(LARGE, 64));
}

#[test]
fn bulk_insert_pays_for_the_distance_once() {
    let insert = |n, d| cost(fiba(), n, 256, d, 50).insert;
    assert!(insert(LARGE, 4096) < 1.5 * insert(LARGE, 0));
    assert!(insert(LARGE, 0) < 2.0 * 256.0);
    assert_flat(insert(SMALL, 64), insert(LARGE, 64));
}

#[test]
fn in_order_updates_are_amortized_constant_and_a_query_is_two_combines() {
    fn flat<W: Window<Time = u64, Monoid = Affine>>(new: impl Fn() -> W) {
        let [small, large] = [1 << 8, 1 << 12].map(|n| cost(new(), n, 1, 0, 1 << 13));
        assert_flat(small.evict + small.insert, large.evict + large.insert);
        assert!(large.worst[2] <= 2);
    }
    flat(fiba);
    flat(|| Amta::new(Affine::default()));
    flat(|| TwoStacksLite::new(Affine::default()));
}

#[test]
fn going_back_and_forth_at_either_end_is_amortized_constant() {
    let combines = |n: u64| {
        let mut window = fiba();
        (1..=n).for_each(|time| window.insert(time, Affine::item(time)).unwrap());
        window.monoid().combines.take();
        for time in [0, n + 1].repeat(200) {
            window.insert(time, Affine::item(time)).unwrap();
            crate::OutOfOrderWindow::evict(&mut window, time).unwrap();
        }
        window.monoid().combines.get()
    };
    // Around these sizes, one more insert splits the whole right spine.
    let worst = |height: u32| {
        let full = (3u64.pow(height + 1) - 1) / 2;
        (full - 3..full + 3).map(combines).max().unwrap() as f64
    };
    assert_flat(worst(4), worst(8));
}

#[test]
fn a_range_query_is_logarithmic() {
    let mut window = fiba();
    window.bulk_insert(&mut (0..LARGE).map(|time| (time, Affine::item(time))).collect()).unwrap();
    for from in (0..LARGE).step_by(997) {
        window.monoid().combines.take();
        crate::OutOfOrderWindow::range_query(&window, from..from + LARGE / 3);
        assert!(window.monoid().combines.get() <= 8 * u64::from(LARGE.ilog2()));
    }
}

#[test]
fn daba_lite_is_constant_in_the_worst_case() {
    assert_eq!(cost(DabaLite::new(Affine::default()), 1000, 1, 0, 5000).worst, [2, 3, 1]);
}

#[test]
fn amta_evicts_a_bulk_in_log_n() {
    assert!(cost(Amta::new(Affine::default()), LARGE, 1024, 0, 100).worst[0] <= 4 * u64::from(LARGE.ilog2()));
}
