//! How the conditions between two variables are looked up: one of them in an index, and the others one by one.

use trendagg_core::{Arithmetic, Layout, Value};
use trendagg_query::{Comparison, Expr, Query, Separated, Side, VarId};

/// All conditions between an event of one variable and the next event, of another.
#[derive(Clone, Debug, Default)]
pub(super) struct Link {
    /// As the query has them.
    pub(super) conditions: Vec<Expr>,
    /// The one that the index answers.
    pub(super) indexed: Option<Separated>,
    /// The others.
    pub(super) rest: Vec<Expr>,
}

impl Link {
    /// Indexes the most selective condition, among those whose earlier operand is `operand` if that is given.
    pub(super) fn of(query: &Query, layout: &Layout, pair: (VarId, VarId), operand: Option<&Expr>) -> Self {
        let links = query.neighbours.iter().filter(|link| (link.earlier, link.later) == pair);
        let conditions: Vec<Expr> = links.map(|link| link.condition.clone()).collect();
        let best = (conditions.iter().enumerate())
            .filter_map(|(place, condition)| {
                Some((place, condition.separated().or_else(|| time_gap(condition, layout))?))
            })
            .filter(|(_, separated)| operand.is_none_or(|operand| *operand == separated.earlier))
            .min_by_key(|(_, separated)| match separated.comparison {
                Comparison::Equal => 0,
                Comparison::Unequal => 3,
                // A bound on the gap in time usually leaves few events, and one on a value half of them.
                Comparison::Greater | Comparison::AtLeast if is_time(&separated.earlier, layout) => 1,
                _ => 2,
            });
        let mut rest = conditions.clone();
        let indexed = best.map(|(place, separated)| {
            rest.remove(place);
            separated
        });
        Self { conditions, indexed, rest }
    }
}

fn is_time(expr: &Expr, layout: &Layout) -> bool {
    matches!(expr, Expr::Attribute(_, column) if layout.fields[*column].is_time)
}

/// Separates `NEXT(A).time - A.time <= 1 s`. Times are whole numbers, so moving a term across rounds nothing.
fn time_gap(condition: &Expr, layout: &Layout) -> Option<Separated> {
    let (comparison, gap, bound) = match condition {
        Expr::Compare(comparison, gap, bound) if matches!(**bound, Expr::Constant(Value::Int(_))) => {
            (*comparison, gap, bound)
        }
        Expr::Compare(comparison, bound, gap) if matches!(**bound, Expr::Constant(Value::Int(_))) => {
            (comparison.flipped(), gap, bound)
        }
        _ => return None,
    };
    let Expr::Arithmetic(Arithmetic::Subtract, later, earlier) = &**gap else { return None };
    let is_gap = matches!(
        (&**later, &**earlier),
        (Expr::Attribute(Side::Later, _), Expr::Attribute(Side::Earlier, _))
    );
    (is_gap && is_time(later, layout) && is_time(earlier, layout)).then(|| Separated {
        earlier: (**earlier).clone(),
        comparison: comparison.flipped(),
        later: Expr::Arithmetic(Arithmetic::Subtract, later.clone(), bound.clone()),
    })
}
