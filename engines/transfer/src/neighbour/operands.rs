//! The two sides of an indexed comparison.
//!
//! A text in arithmetic, or ordered against a number, is an error only once two events are compared. An index never
//! looks at the earlier event again, so what would go wrong with it is noted when it is stored.

use trendagg_core::{Error, Layout, Result, Value};
use trendagg_query::{Event, Expr, InBatch, Separated};

use super::table::{Frame, LaneId};

/// The kinds of operand in one store. Each is kept with the end of the lanes that were live at its latest event.
#[derive(Clone, Debug, Default)]
pub(super) struct Operands {
    numbers: LaneId,
    /// With its line.
    text: Option<Box<(LaneId, u64, Value)>>,
    fault: Option<Box<(LaneId, Error)>>,
}

impl Operands {
    /// The operand of an event that is being stored; null if it has none.
    #[inline]
    pub(super) fn earlier(
        &mut self,
        operand: &Expr,
        event: InBatch<'_>,
        layout: &Layout,
        frame: &Frame,
    ) -> Value {
        let (value, end) = (operand.value(&event, layout), frame.live.end);
        match &value {
            Ok(Value::Null) => {}
            Ok(text @ Value::Text(_)) => {
                **self.text.get_or_insert_default() = (end, event.line(), text.clone())
            }
            Ok(_) => self.numbers = end,
            Err(fault) => self.fault = Some(Box::new((end, fault.clone()))),
        }
        value.unwrap_or_default()
    }

    /// The operand of an event that is compared with all stored ones, or the error that this would meet.
    #[inline]
    pub(super) fn later(
        &self,
        indexed: &Separated,
        event: InBatch<'_>,
        layout: &Layout,
        frame: &Frame,
    ) -> Result<Value> {
        let is_live = |end: LaneId| end > frame.live.start;
        if let Some((_, fault)) = self.fault.as_deref().filter(|fault| is_live(fault.0)) {
            return Err(fault.clone());
        }
        let value = indexed.later.value(&event, layout)?;
        match (&value, self.text.as_deref()) {
            _ if !indexed.comparison.orders() => Ok(value),
            (Value::Text(_), _) if is_live(self.numbers) => {
                Err(Separated::unordered(&indexed.later, event.line(), &value, layout))
            }
            (Value::Int(_) | Value::Float(_), Some((end, line, text))) if is_live(*end) => {
                Err(Separated::unordered(&indexed.earlier, *line, text, layout))
            }
            _ => Ok(value),
        }
    }

    pub(super) fn has_fault(&self, frame: &Frame) -> bool {
        self.fault.as_ref().is_some_and(|fault| fault.0 > frame.live.start)
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.numbers = self.numbers.max(other.numbers);
        self.text = self.text.take().max(other.text);
        self.fault = self.fault.take().into_iter().chain(other.fault).max_by_key(|fault| fault.0);
    }
}
