//! What a run has cost, and what each constraint has saved.

use crate::reason::Reasons;

/// What trusting one constraint has gained. A gain that needs several constraints counts for each of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Saving {
    /// The constraint's line.
    pub line: usize,
    /// The tuples that were dropped, or never stored, on its word.
    pub tuples_dropped: u64,
    /// The answers that were written before their windows ended.
    pub early_answers: u64,
    /// The rules, or alternatives of rules, that never ran.
    pub rules_skipped: u64,
}

#[derive(Default)]
pub(crate) struct Ledger {
    pub savings: Vec<Saving>,
    /// The stored tuples that lookups have looked at.
    pub touched: u64,
    /// The groups in open windows that no relation holds.
    pub groups: usize,
}

impl Ledger {
    pub fn credit_drop(&mut self, reasons: Reasons) {
        reasons.constraints().for_each(|constraint| self.savings[constraint].tuples_dropped += 1);
    }

    pub fn credit_answers(&mut self, reasons: Reasons, answers: usize) {
        reasons.constraints().for_each(|constraint| self.savings[constraint].early_answers += answers as u64);
    }

    pub fn credit_rule(&mut self, reasons: Reasons) {
        reasons.constraints().for_each(|constraint| self.savings[constraint].rules_skipped += 1);
    }
}
