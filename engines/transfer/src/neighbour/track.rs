//! The partial trends of one query in one partition, and what an instant does to them.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use trendagg_core::{Result, Time};
use trendagg_plumbing::Summary;
use trendagg_plumbing::driver::{Event, Instant};
use trendagg_query::{Semantics, VarId};

use super::origins::{Gates, Origin};
use super::plan::{ArrivalId, Plan};
use super::store::{Bench, Store};
use super::sums::Summand;
use super::table::{Frame, LaneId, Trends};

/// An event of an instant, as a variable of a query.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bound {
    pub(super) query: usize,
    pub(super) variable: VarId,
    /// Its place among the instant's events.
    pub(super) event: usize,
}

/// Trends that an event has extended, on their way into slots.
#[derive(Default)]
struct Extended<N> {
    event: usize,
    arrival: ArrivalId,
    trends: Trends<N>,
}

/// Working space for an instant.
#[derive(Default)]
pub(super) struct Scratch<N> {
    pub(super) bench: Bench<N>,
    /// The first `used` are this instant's; the others keep their storage.
    extended: Vec<Extended<N>>,
    used: usize,
}

impl<N: Summand> Scratch<N> {
    /// The place of the trends with this arrival, looking from `first` on.
    #[inline]
    fn place(&mut self, first: usize, event: usize, arrival: ArrivalId, frame: &Frame) -> usize {
        if let Some(known) = (first..self.used).find(|&place| self.extended[place].arrival == arrival) {
            return known;
        }
        if self.used == self.extended.len() {
            self.extended.push(Extended::default());
        }
        let fresh = &mut self.extended[self.used];
        (fresh.event, fresh.arrival) = (event, arrival);
        fresh.trends.clear(frame);
        self.used += 1;
        self.used - 1
    }
}

#[derive(Clone, Debug)]
pub(super) struct Track<N> {
    gates: Gates,
    /// One for each live lane.
    origins: VecDeque<Origin>,
    frame: Frame,
    stores: Vec<Store<N>>,
    /// The trends whose deadline has passed, with the windows in which they count.
    settled: VecDeque<(RangeInclusive<i64>, Summary<N>)>,
}

impl<N: Summand> Track<N> {
    pub(super) fn new(plan: &Plan) -> Self {
        Self {
            gates: Gates::default(),
            origins: VecDeque::new(),
            frame: Frame::new(&plan.measures),
            stores: plan.slots.iter().map(Store::new).collect(),
            settled: VecDeque::new(),
        }
    }

    /// Whether it is no different from a new track.
    pub(super) fn is_idle(&self) -> bool {
        self.origins.is_empty() && self.settled.is_empty() && self.gates.are_open()
    }

    /// All events read the slots as they were before the instant; then ways close; then the new trends go in.
    #[inline]
    pub(super) fn take(
        &mut self,
        plan: &Plan,
        instant: &Instant<'_>,
        bound: &[Bound],
        scratch: &mut Scratch<N>,
    ) -> Result<()> {
        if plan.span.is_some() {
            self.settle(plan, instant.time);
        }
        if bound.iter().any(|bound| plan.wakes[bound.variable]) {
            self.open_lanes(plan, instant, bound, &mut scratch.bench);
        }
        scratch.used = 0;
        for bound in bound {
            self.extend(plan, instant.event(bound.event), bound, scratch)?;
        }
        self.close_ways(plan, bound, &mut scratch.bench);
        for Extended { event, arrival, trends } in &scratch.extended[..scratch.used] {
            if trends.is_empty(&self.frame) {
                continue;
            }
            plan.limits.check_bits(trends.bits())?;
            let added = (instant.event(*event).values(), trends);
            for &slot in &plan.arrivals[*arrival] {
                self.stores[slot].add(&plan.slots[slot], added, plan, &self.frame, &mut scratch.bench.rows);
            }
        }
        Ok(())
    }

    /// Under `contiguous`, any event ends the wait of all trends.
    #[inline]
    pub(super) fn interrupt(&mut self, plan: &Plan) {
        plan.waits.iter().for_each(|&slot| self.stores[slot].clear());
    }

    /// Adds a window's trends to `total`, and drops the lanes that no later window counts.
    pub(super) fn close(&mut self, plan: &Plan, window: i64, total: &mut Summary<N>) {
        let lanes = self.frame.live.clone().zip(&self.origins);
        lanes
            .filter(|(_, origin)| origin.windows.contains(&window))
            .for_each(|(lane, _)| self.read(plan, lane, total));
        self.settled
            .iter()
            .filter(|(windows, _)| windows.contains(&window))
            .for_each(|(_, trends)| total.add(trends));
        self.settled.retain(|(windows, _)| *windows.end() > window);
        self.gates.forget_up_to(window);
        while self.origins.pop_front_if(|origin| *origin.windows.end() <= window).is_some() {
            self.drop_lane();
        }
    }

    /// Answers the lanes whose deadline is before `time`.
    fn settle(&mut self, plan: &Plan, time: Time) {
        self.gates.forget_lanes();
        while let Some(Origin { windows, .. }) = self.origins.pop_front_if(|origin| origin.deadline < time) {
            let mut trends = Summary::zero(&plan.measures);
            self.read(plan, self.frame.live.start, &mut trends);
            self.drop_lane();
            // Each gate has a range of windows, and their lanes take turns.
            match self.settled.iter_mut().rev().take(plan.starts.len()).find(|known| known.0 == windows) {
                Some(known) => known.1.add(&trends),
                None if trends.is_zero() => {}
                None => self.settled.push_back((windows, trends)),
            }
        }
    }

    fn read(&self, plan: &Plan, lane: LaneId, summary: &mut Summary<N>) {
        plan.stops.iter().for_each(|&slot| self.stores[slot].table.read(lane, &self.frame, summary));
    }

    fn drop_lane(&mut self) {
        self.frame.live.start += 1;
        if self.frame.live.is_empty() {
            self.stores.iter_mut().for_each(Store::clear);
            self.frame = self.frame.moved_on(0);
        }
    }

    /// Gives a lane to each gate through which an event is about to begin a trend.
    #[inline]
    fn open_lanes(&mut self, plan: &Plan, instant: &Instant<'_>, bound: &[Bound], bench: &mut Bench<N>) {
        let deadline = plan.span.map_or(Time::MAX, |span| instant.time.saturating_add(span));
        for gate in self.gates.reach(instant.windows(bound[0].query)) {
            let begins =
                |start: usize| bound.iter().any(|bound| plan.starts[start].steps[bound.variable].is_some());
            if gate.lane.is_some() || !gate.start.is_some_and(begins) {
                continue;
            }
            if self.frame.live.end == self.frame.room.end {
                // Building anew also drops the values of dead lanes. With this much room, it is rare enough.
                let frame = self.frame.moved_on(self.frame.live.len() + 1);
                for (store, kind) in
                    self.stores.iter_mut().zip(&plan.slots).filter(|(store, _)| !store.table.is_empty())
                {
                    std::mem::replace(store, Store::new(kind)).pour(&self.frame, (store, &frame), bench);
                }
                self.frame = frame;
            }
            gate.lane = Some(self.frame.live.end);
            self.frame.live.end += 1;
            self.origins.push_back(Origin { windows: gate.windows.clone(), deadline });
        }
    }

    #[inline]
    fn extend(
        &mut self,
        plan: &Plan,
        event: Event<'_>,
        bound: &Bound,
        scratch: &mut Scratch<N>,
    ) -> Result<()> {
        let (first, frame) = (scratch.used, &self.frame);
        for reader in &plan.readers[bound.variable] {
            let store = &mut self.stores[reader.slot];
            if store.table.is_empty() {
                continue;
            }
            store.select(&reader.link, event.values(), plan, frame, &mut scratch.bench)?;
            if !scratch.bench.rows.is_empty() {
                // Readers are sorted by arrival, so only the latest can be the same.
                let place = scratch.place(
                    first.max(scratch.used.saturating_sub(1)),
                    bound.event,
                    reader.arrival,
                    frame,
                );
                store.table.gather(&scratch.bench.rows, frame, &mut scratch.extended[place].trends);
            }
        }
        if plan.wakes[bound.variable] {
            for (start, lane) in self.gates.lanes() {
                if let Some(arrival) = plan.starts[start].steps[bound.variable] {
                    let place = scratch.place(first, bound.event, arrival, frame);
                    scratch.extended[place].trends.begin(lane, frame);
                }
            }
        }
        if scratch.used > first && plan.is_measured[bound.variable] {
            let summary = event.summary(bound.query, bound.variable);
            scratch.extended[first..scratch.used]
                .iter_mut()
                .for_each(|extended| extended.trends.append(&summary, frame));
        }
        Ok(())
    }

    #[inline]
    fn close_ways(&mut self, plan: &Plan, bound: &[Bound], bench: &mut Bench<N>) {
        for reader in bound.iter().flat_map(|bound| &plan.readers[bound.variable]) {
            self.stores[reader.slot].sweep(plan);
        }
        if plan.semantics == Semantics::Contiguous {
            self.interrupt(plan);
        }
        for &negation in bound.iter().flat_map(|bound| &plan.negations[bound.variable]) {
            self.gates.close(|start| plan.starts[start].closes[negation]);
            for &(from, to) in &plan.closes[negation] {
                match to.and_then(|to| self.stores.get_disjoint_mut([from, to]).ok()) {
                    Some([from, to]) if to.table.is_empty() => std::mem::swap(from, to),
                    Some([from, to]) => from.pour(&self.frame, (to, &self.frame), bench),
                    None => self.stores[from].clear(),
                }
            }
        }
    }
}
