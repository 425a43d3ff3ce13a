//! What a partition keeps for one bundle.

use trendagg_core::{Result, Time};

use super::bundle::Bundle;
use crate::algebra::{Action, Block, Pack};

/// The partial trends of one partition, in all open windows.
pub(super) trait Cell<P: Pack>: Clone + Default + 'static {
    /// Whether it can take a run of instants as one action, which hides their times.
    const TAKES_RUNS: bool;

    /// Takes an instant, or a run that ends at `time`, within the bundle's current pane.
    fn apply(&mut self, bundle: &Bundle<P>, action: &Action<P>, time: Time) -> Result<()>;

    /// Takes a run of an earlier pane, which began and completed no trend. Only a cell that [`may_rest`](Self::may_rest)
    /// is asked to.
    fn apply_late(&mut self, bundle: &Bundle<P>, run: &Action<P>) -> Result<()> {
        self.apply(bundle, run, Time::MIN)
    }

    /// Whether it does not care in which pane a run came.
    fn may_rest(&self) -> bool {
        true
    }

    /// Whether a window after this one may need it.
    fn outlasts(&self, _window: i64) -> bool {
        true
    }

    /// Adds the trends of the oldest open window, which ends at `end`, to `total`. Returns whether any later window
    /// needs this cell.
    fn close(&mut self, bundle: &Bundle<P>, window: i64, end: i128, total: &mut Block<P>) -> bool;
}
