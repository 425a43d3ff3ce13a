//! Where trends come from. A leading `NOT` looks back to the window's start, so the ways that the empty trend still
//! has depend on the window. A *gate* is a range of windows that agree on them.

use std::ops::RangeInclusive;

use smallvec::SmallVec;
use trendagg_core::Time;

use super::bundle::Members;
use super::plan::StartId;
use super::table::LaneId;

/// What the trends of one lane have in common.
#[derive(Clone, Debug)]
pub(super) struct Origin {
    /// Their query, by its place in the bundle.
    pub(super) member: usize,
    /// The windows in which they count, if they are complete by the window's end.
    pub(super) windows: RangeInclusive<i64>,
    pub(super) deadline: Time,
}

#[derive(Clone, Debug)]
pub(super) struct Gate {
    pub(super) windows: RangeInclusive<i64>,
    /// `None` once every way is closed.
    pub(super) start: Option<StartId>,
    /// The members that have a lane for its trends, until its windows change.
    pub(super) served: Members,
    /// Those lanes, each with its member's bit.
    pub(super) lanes: SmallVec<[(Members, LaneId); 1]>,
}

const OPEN: Option<StartId> = Some(0);

/// The gates of the open windows, oldest first. Later windows than theirs have lost no way.
#[derive(Clone, Debug, Default)]
pub(super) struct Gates(SmallVec<[Gate; 1]>);

impl Gates {
    pub(super) fn are_open(&self) -> bool {
        self.0.iter().all(|gate| gate.start == OPEN)
    }

    /// Takes in the windows that have started, and gives all gates.
    #[inline]
    pub(super) fn reach(&mut self, open: RangeInclusive<i64>) -> &mut [Gate] {
        match self.0.last_mut() {
            Some(newest) if newest.windows.end() == open.end() => {}
            Some(newest) if newest.start == OPEN => newest.widen_to(*open.end()),
            newest => {
                let first = newest.map_or(*open.start(), |newest| newest.windows.end() + 1);
                self.0.push(Gate {
                    windows: first..=*open.end(),
                    start: OPEN,
                    served: 0,
                    lanes: SmallVec::new(),
                });
            }
        }
        &mut self.0
    }

    #[inline]
    pub(super) fn iter(&self) -> impl Iterator<Item = &Gate> {
        self.0.iter()
    }

    /// Closes some ways of every gate, and joins the gates that then agree.
    pub(super) fn close(&mut self, after: impl Fn(StartId) -> Option<StartId>) {
        self.0.iter_mut().for_each(|gate| gate.start = gate.start.and_then(&after));
        self.0.dedup_by(|newer, older| {
            let agree = newer.start == older.start;
            if agree {
                older.widen_to(*newer.windows.end());
            }
            agree
        });
    }

    /// Makes the next trends begin in lanes of their own.
    #[inline]
    pub(super) fn forget_lanes(&mut self) {
        self.0.iter_mut().for_each(Gate::forget_lanes);
    }

    pub(super) fn forget_up_to(&mut self, window: i64) {
        self.0.retain(|gate| *gate.windows.end() > window);
    }
}

impl Gate {
    fn widen_to(&mut self, last: i64) {
        self.windows = *self.windows.start()..=last;
        self.forget_lanes();
    }

    fn forget_lanes(&mut self) {
        self.served = 0;
        self.lanes.clear();
    }
}
