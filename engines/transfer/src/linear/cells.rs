//! Applies actions to a track's cells, makes cells where trends begin, and knows which of them rest.
//!
//! A cell without a complete trend has nothing to say when a window closes. Where there are many keys it *rests*: it is
//! not asked until its oldest trends expire, and runs wait for it in a [backlog](super::backlog).

use trendagg_core::{Result, Time};

use super::backlog::Backlogs;
use super::bundle::Bundle;
use super::cell::Cell;
use super::route::{Route, Stop};
use super::tracks::{Slot, Track, TrackId, Tracks};
use crate::algebra::{Action, Pack};

pub(super) struct Cells<P: Pack> {
    pub(super) bundles: Vec<Bundle<P>>,
    pub(super) backlogs: Option<Backlogs<P>>,
    may_rest: bool,
}

impl<P: Pack> Cells<P> {
    pub(super) fn new(bundles: Vec<Bundle<P>>, routes: &[Route<P>], may_rest: bool) -> Self {
        let stops = routes.iter().enumerate().flat_map(|(place, route)| {
            route.by_run.iter().enumerate().map(move |(number, stop)| ((place, number), stop))
        });
        // Noting a run costs about what one cell's taking it does.
        let can_wait = |stop: &Stop<P>| {
            may_rest && stop.bundles.len() > 2 && !stop.may_wake && !stop.action.step.completes
        };
        let widest = stops.filter(|(_, stop)| can_wait(stop)).max_by_key(|(_, stop)| stop.bundles.len());
        Self { backlogs: widest.map(|(place, stop)| Backlogs::new(place, stop, &bundles)), bundles, may_rest }
    }

    /// Takes the run that is loaded into the stop at `place` of the routes.
    #[inline]
    pub(super) fn take_run<C: Cell<P>>(
        &mut self,
        id: TrackId,
        track: &mut Track<C>,
        place: (usize, usize),
        stop: &Stop<P>,
        time: Time,
    ) -> Result<()> {
        match (&mut self.backlogs, id) {
            (Some(backlogs), TrackId::Partition(key)) if backlogs.stop == place => {
                backlogs.take_run(key, track, &mut self.bundles, &stop.action, time)
            }
            _ => self.apply_to_all(id, track, stop, time),
        }
    }

    #[inline]
    pub(super) fn apply_to_all<C: Cell<P>>(
        &mut self,
        id: TrackId,
        track: &mut Track<C>,
        stop: &Stop<P>,
        time: Time,
    ) -> Result<()> {
        if stop.may_wake || stop.bundles.len() <= track.cells.len() {
            return stop
                .bundles
                .iter()
                .try_for_each(|&place| self.apply(id, track, place, &stop.action, time));
        }
        let mut own =
            track.cells.iter_mut().filter(|slot| stop.bundles.binary_search(&(slot.bundle as usize)).is_ok());
        own.try_for_each(|slot| self.apply_to_slot(id, slot, &stop.action, time))
    }

    #[inline(always)]
    pub(super) fn apply<C: Cell<P>>(
        &mut self,
        id: TrackId,
        track: &mut Track<C>,
        place: usize,
        action: &Action<P>,
        time: Time,
    ) -> Result<()> {
        let cell = match track.find_cell(place) {
            Ok(cell) => cell,
            Err(cell) if action.wakes() && !self.bundles[place].is_in_gap() => {
                track.cells.insert(cell, self.open(id, place));
                cell
            }
            Err(_) => return Ok(()),
        };
        self.apply_to_slot(id, &mut track.cells[cell], action, time)
    }

    fn open<C: Cell<P>>(&mut self, id: TrackId, place: usize) -> Slot<C> {
        let (bundle, mut slot) = (&mut self.bundles[place], Slot::new(place, !self.may_rest));
        match id {
            TrackId::Partition(key) if self.may_rest => {
                bundle.resting.push_back((bundle.last_window, key));
                self.backlogs.iter_mut().for_each(|backlogs| backlogs.skip(key, &mut slot));
            }
            _ => bundle.live.push(id),
        }
        slot
    }

    #[inline(always)]
    fn apply_to_slot<C: Cell<P>>(
        &mut self,
        id: TrackId,
        slot: &mut Slot<C>,
        action: &Action<P>,
        time: Time,
    ) -> Result<()> {
        let bundle = &mut self.bundles[slot.bundle as usize];
        if slot.is_watched {
            return slot.apply(bundle, action, time);
        }
        if let (Some(backlogs), TrackId::Partition(key)) = (&mut self.backlogs, id) {
            backlogs.catch_up(key, slot, bundle)?;
        }
        slot.apply(bundle, action, time)?;
        if action.step.completes || !slot.cell.may_rest() {
            slot.is_watched = true;
            bundle.live.push(id);
        }
        Ok(())
    }

    /// Watches the resting cells of a bundle whose oldest trends expire with this window.
    pub(super) fn wake_expiring<C: Cell<P>>(
        &mut self,
        tracks: &mut Tracks<C>,
        place: usize,
        window: i64,
    ) -> Result<()> {
        let bundle = &mut self.bundles[place];
        while let Some((_, key)) = bundle.resting.pop_front_if(|oldest| oldest.0 <= window) {
            let track = tracks.get_mut(TrackId::Partition(key));
            let Ok(cell) = track.find_cell(place) else { continue };
            let slot = &mut track.cells[cell];
            if let Some(backlogs) = self.backlogs.as_mut().filter(|_| slot.cell.outlasts(window)) {
                backlogs.catch_up(key, slot, bundle)?;
            }
            if !std::mem::replace(&mut slot.is_watched, true) {
                bundle.live.push(TrackId::Partition(key));
            }
        }
        Ok(())
    }
}
