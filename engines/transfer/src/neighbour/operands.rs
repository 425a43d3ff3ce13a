//! The two sides of an indexed comparison.
//!
//! A text in arithmetic, or ordered against a number, is an error only once two events are compared. An index never
//! looks at the earlier event again, so what would go wrong with it is noted when it is stored.

use trendagg_core::{Error, Layout, Result, Value};
use trendagg_query::{Event, Expr, Separated};

use super::bundle::{Members, Subject};
use super::table::{Frame, LaneId};

/// Who has stored an operand of some kind.
#[derive(Clone, Copy, Debug, Default)]
struct Holders {
    members: Members,
    /// Their trends are all in lanes before this.
    lanes_end: LaneId,
}

impl Holders {
    #[inline]
    fn include(self, members: Members, frame: &Frame) -> bool {
        self.members & members != 0 && self.lanes_end > frame.live.start
    }

    #[inline]
    fn merge(&mut self, other: Self) {
        *self =
            Self { members: self.members | other.members, lanes_end: self.lanes_end.max(other.lanes_end) };
    }
}

/// The kinds of operand in one store.
#[derive(Clone, Debug, Default)]
pub(super) struct Operands {
    numbers: Holders,
    texts: Holders,
    faults: Holders,
    latest: Option<Box<Latest>>,
}

/// What a message quotes.
#[derive(Clone, Debug, Default)]
struct Latest {
    /// With its line.
    text: Option<(u64, Value)>,
    fault: Option<Error>,
}

impl Operands {
    /// The operand of an event that is being stored; null if it has none.
    #[inline]
    pub(super) fn earlier(
        &mut self,
        operand: &Expr,
        last: Subject<'_>,
        layout: &Layout,
        frame: &Frame,
    ) -> Value {
        let (value, holders) = (
            operand.value(&last.event, layout),
            Holders { members: last.members, lanes_end: frame.live.end },
        );
        match &value {
            Ok(Value::Null) => {}
            Ok(text @ Value::Text(_)) => {
                self.texts.merge(holders);
                self.latest.get_or_insert_default().text = Some((last.event.line(), text.clone()));
            }
            Ok(_) => self.numbers.merge(holders),
            Err(fault) => {
                self.faults.merge(holders);
                self.latest.get_or_insert_default().fault = Some(fault.clone());
            }
        }
        value.unwrap_or_default()
    }

    /// The operand of an event that is compared with all stored ones, or the error that this would meet.
    #[inline]
    pub(super) fn later(
        &self,
        indexed: &Separated,
        next: Subject<'_>,
        layout: &Layout,
        frame: &Frame,
    ) -> Result<Value> {
        let meets = |holders: Holders| holders.include(next.members, frame);
        if let Some(Latest { fault: Some(fault), .. }) = self.latest.as_deref().filter(|_| meets(self.faults))
        {
            return Err(fault.clone());
        }
        let value = indexed.later.value(&next.event, layout)?;
        match (&value, self.latest.as_deref()) {
            _ if !indexed.comparison.orders() => Ok(value),
            (Value::Text(_), _) if meets(self.numbers) => {
                Err(Separated::unordered(&indexed.later, next.event.line(), &value, layout))
            }
            (Value::Int(_) | Value::Float(_), Some(Latest { text: Some((line, text)), .. }))
                if meets(self.texts) =>
            {
                Err(Separated::unordered(&indexed.earlier, *line, text, layout))
            }
            _ => Ok(value),
        }
    }

    pub(super) fn has_fault(&self, frame: &Frame) -> bool {
        self.faults.include(Members::MAX, frame)
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.numbers.merge(other.numbers);
        self.texts.merge(other.texts);
        self.faults.merge(other.faults);
        if let Some(other) = other.latest {
            let latest = self.latest.get_or_insert_default();
            (latest.text, latest.fault) =
                (other.text.or(latest.text.take()), other.fault.or(latest.fault.take()));
        }
    }
}
