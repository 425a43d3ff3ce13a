//! Rewrites `var X = var Y` into one shared variable, which a join can look up in an index.

use crate::logic::{Comparison, Expr, Slot, Test};
use crate::program::Clause;

pub(super) fn unified(clause: &Clause) -> Clause {
    let mut clause = clause.clone();
    while let Some((kept, gone)) = next_pair(&clause) {
        clause = clause.renamed(&|slot| if slot == gone { kept } else { slot });
        let says_something = |test: &Test| equated(test).is_none_or(|(a, b)| a != b);
        clause.tests.retain(says_something);
        clause.whiles.iter_mut().for_each(|part| part.filter.retain(says_something));
    }
    clause
}

fn equated(test: &Test) -> Option<(Slot, Slot)> {
    match *test {
        Test::Compare(Expr::Slot(a), Comparison::Equal, Expr::Slot(b)) => Some((a, b)),
        _ => None,
    }
}

/// An event's variable, and another that always equals it and that no atom binds along with it.
fn next_pair(clause: &Clause) -> Option<(Slot, Slot)> {
    let outer = clause.event_slots();
    let binders = |slot| clause.atoms().filter(move |atom| atom.slots().contains(&slot));
    let filters = clause.whiles.iter().flat_map(|part| &part.filter).filter_map(equated);
    // A filter speaks for its own `while` alone.
    let private = |&(_, gone): &(Slot, Slot)| !outer.contains(&gone) && binders(gone).count() == 1;
    let pairs = clause
        .tests
        .iter()
        .filter_map(equated)
        .chain(filters.flat_map(|(a, b)| [(a, b), (b, a)]).filter(private));
    pairs.into_iter().find(|&(kept, gone)| {
        outer.contains(&kept) && binders(gone).all(|atom| !atom.slots().contains(&kept))
    })
}
