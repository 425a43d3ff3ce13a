//! A partition's trends under a deadline.
//!
//! Each instant that begins trends gets a vector of its own, which is answered at its deadline or at a window's end.
//! While there are few such vectors, each takes every instant. Past that, instants go as matrices into a Two-Stacks
//! queue instead, and a vector meets their product once, so the length of the span does not matter.
//!
//! A leading `NOT` makes the start state depend on the window. *Gates* say which it is, for ranges of windows.

use std::collections::VecDeque;

use smallvec::SmallVec;
use trendagg_core::{Result, Time};
use trendagg_windows::{Monoid, TwoStacksQueue};

use super::bundle::Bundle;
use super::cell::Cell;
use crate::algebra::{Action, Block, Kernel, MOST_LANES, Pack, State};

/// Each lane's start state, if it still has one.
type Gate = [Option<u16>; MOST_LANES];

const OPEN: Gate = [Some(0); MOST_LANES];

/// Some trends that count in a range of windows.
#[derive(Clone)]
struct Share<P: Pack> {
    first: i64,
    last: i64,
    block: Block<P>,
}

/// The trends that one instant began from one gate.
#[derive(Clone)]
struct Birth<P: Pack> {
    gate: Gate,
    vector: Share<P>,
}

/// The instants since the oldest one that began trends.
#[derive(Clone)]
struct Line<P: Pack> {
    queue: TwoStacksQueue<Block<P>>,
    /// For each instant in the queue, its time and how many of `births` are its own.
    instants: VecDeque<(Time, usize)>,
    births: VecDeque<Birth<P>>,
}

#[derive(Clone)]
pub(super) struct Spanned<P: Pack> {
    /// Oldest first, each with its last window. Later windows have the open gate.
    gates: SmallVec<[(i64, Gate); 1]>,
    /// The vectors that take every instant, with the times of their birth.
    eager: VecDeque<(Time, Share<P>)>,
    line: Option<Box<Line<P>>>,
    /// The totals of the trends whose deadline has passed.
    done: VecDeque<Share<P>>,
    /// The last window in which anything woke this cell.
    last_window: i64,
}

impl<P: Pack> Default for Spanned<P> {
    fn default() -> Self {
        Self {
            gates: SmallVec::new(),
            eager: VecDeque::new(),
            line: None,
            done: VecDeque::new(),
            last_window: 0,
        }
    }
}

fn start_vector<P: Pack>(kernel: &Kernel<P>, gate: Gate) -> Block<P> {
    if gate == OPEN {
        kernel.start_vector()
    } else {
        kernel.start_vector_at(|lane| gate[lane].map(State::from))
    }
}

/// The total for a range of windows. Neighbouring births mostly share one, so only the newest few are searched.
fn total_for<'a, P: Pack>(
    done: &'a mut VecDeque<Share<P>>,
    kernel: &Kernel<P>,
    of: &Share<P>,
) -> &'a mut Block<P> {
    let mut recent = (done.len().saturating_sub(MOST_LANES)..done.len()).rev();
    let place = recent.find(|&place| (done[place].first, done[place].last) == (of.first, of.last));
    let place = place.unwrap_or_else(|| {
        done.push_back(Share { first: of.first, last: of.last, block: kernel.total() });
        done.len() - 1
    });
    &mut done[place].block
}

impl<P: Pack> Spanned<P> {
    /// Answers the vectors whose deadline is before `now`.
    fn expire(&mut self, bundle: &Bundle<P>, now: i128) {
        let kernel = &*bundle.kernel;
        let is_due = |born: Time| i128::from(born) + i128::from(bundle.span) < now;
        while let Some((_, vector)) = self.eager.pop_front_if(|oldest| is_due(oldest.0)) {
            kernel.add_complete(&vector.block, total_for(&mut self.done, kernel, &vector));
            kernel.recycle(vector.block);
        }
        let Some(line) = &mut self.line else { return };
        while let Some((_, births)) = line.instants.pop_front_if(|oldest| oldest.1 == 0 || is_due(oldest.0)) {
            line.queue.pop(kernel).into_iter().for_each(|matrix| kernel.recycle(matrix));
            for Birth { vector, .. } in line.births.drain(..births) {
                let total = total_for(&mut self.done, kernel, &vector);
                kernel.add_complete_after(&vector.block, line.queue.parts().into(), total);
                kernel.recycle(vector.block);
            }
        }
    }

    /// Begins trends from each gate, and returns how many gates there are.
    fn begin(&mut self, bundle: &Bundle<P>, action: &Action<P>, time: Time) -> usize {
        let kernel = &*bundle.kernel;
        let (mut first, mut gates) = (bundle.first_window, 0);
        for &(last, gate) in self.gates.iter().chain([&(bundle.last_window, OPEN)]) {
            if first > last {
                continue;
            }
            let mut block = start_vector(kernel, gate);
            kernel.apply_to_vector(action, &mut block);
            kernel.remove_start(&mut block);
            let vector = Share { first, last, block };
            match &mut self.line {
                Some(line) => line.births.push_back(Birth { gate, vector }),
                None => self.eager.push_back((time, vector)),
            }
            (first, gates) = (last + 1, gates + 1);
        }
        gates
    }

    fn close_gates(&mut self, bundle: &Bundle<P>, action: &Action<P>) {
        if self.gates.last().is_none_or(|newest| newest.0 < bundle.last_window) {
            self.gates.push((bundle.last_window, OPEN));
        }
        for (lane, state) in self.gates.iter_mut().flat_map(|(_, gate)| gate.iter_mut().enumerate()) {
            *state =
                state.and_then(|state| Some(bundle.kernel.start_after(action, lane, state.into())? as u16));
        }
        self.gates.dedup_by(|newer, older| {
            let is_same = newer.1 == older.1;
            if is_same {
                older.0 = newer.0;
            }
            is_same
        });
    }
}

impl<P: Pack> Cell<P> for Spanned<P> {
    const TAKES_RUNS: bool = false;

    fn apply(&mut self, bundle: &Bundle<P>, action: &Action<P>, time: Time) -> Result<()> {
        let kernel = &*bundle.kernel;
        self.expire(bundle, time.into());
        self.eager.iter_mut().for_each(|(_, vector)| kernel.apply_to_vector(action, &mut vector.block));
        bundle.limits.check_bits(self.eager.front().map_or(0, |oldest| oldest.1.block.size()))?;
        if self.line.is_none()
            && kernel.has_matrices()
            && self.eager.len() * action.cost() > 4 * kernel.matrix_costs().1
        {
            let line =
                Line { queue: TwoStacksQueue::new(), instants: VecDeque::new(), births: VecDeque::new() };
            self.line = bundle.new_queue(line);
        }
        let births = if action.step.starts { self.begin(bundle, action, time) } else { 0 };
        if let Some(line) = self.line.as_mut().filter(|line| births > 0 || !line.queue.is_empty()) {
            let mut matrix = kernel.identity();
            kernel.apply_to_matrix(action, &mut matrix);
            line.queue.push(kernel, matrix);
            line.instants.push_back((time, births));
            bundle.limits.check_bits(line.queue.parts().1.map_or(0, Block::size))?;
        }
        if action.step.bars {
            self.close_gates(bundle, action);
        }
        if action.wakes() {
            self.last_window = bundle.last_window;
        }
        Ok(())
    }

    /// The span is shorter than a window, so every vector that is not yet due was born in this one.
    fn close(&mut self, bundle: &Bundle<P>, window: i64, end: i128, total: &mut Block<P>) -> bool {
        let kernel = &*bundle.kernel;
        let counts = |share: &&Share<P>| (share.first..=share.last).contains(&window);
        self.expire(bundle, end);
        self.done.iter().filter(counts).for_each(|done| total.absorb(&done.block));
        self.eager
            .iter()
            .map(|eager| &eager.1)
            .filter(counts)
            .for_each(|live| kernel.add_complete(&live.block, total));
        if let Some(line) = &self.line
            && let Some(oldest) = line.births.iter().find(|birth| counts(&&birth.vector))
        {
            let start = start_vector(kernel, oldest.gate);
            kernel.add_complete_after(&start, line.queue.parts().into(), total);
            kernel.recycle(start);
        }
        self.done.retain(|done| done.last > window);
        self.gates.retain(|gate| gate.0 > window);
        self.last_window > window
    }
}
