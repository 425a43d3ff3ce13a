//! What names stand for: types and columns across a file, and variables within a query.

use foldhash::HashMap;
use trendagg_core::{ColumnId, Diagnostic, Field, Layout, Schema, TypeId, fold_name};

use crate::print::show_name;
use crate::syntax::{Name, Parsed, closest, excerpt};
use crate::{VarId, Variable};

/// The layout so far.
pub(super) struct Catalogue<'s> {
    pub(super) layout: Layout,
    schema: &'s Schema,
    offered: HashMap<String, Vec<&'s str>>,
    types: HashMap<String, TypeId>,
    fields: HashMap<String, ColumnId>,
}

impl<'s> Catalogue<'s> {
    pub(super) fn new(schema: &'s Schema) -> Self {
        let mut offered: HashMap<String, Vec<&str>> = HashMap::default();
        for column in &schema.columns {
            offered.entry(fold_name(column)).or_default().push(column);
        }
        Self {
            layout: Layout::default(),
            schema,
            offered,
            types: HashMap::default(),
            fields: HashMap::default(),
        }
    }

    pub(super) fn event_type(&mut self, name: &Name) -> TypeId {
        *self.types.entry(fold_name(&name.text)).or_insert_with(|| {
            self.layout.types.push(name.text.clone());
            self.layout.other_type() - 1
        })
    }

    pub(super) fn offers(&self, name: &str) -> bool {
        self.offered.contains_key(&fold_name(name))
    }

    pub(super) fn column(&mut self, name: &Name) -> Parsed<ColumnId> {
        let (folded, shown) = (fold_name(&name.text), excerpt(&name.text));
        let spelling = match self.offered.get(&folded).map(Vec::as_slice) {
            Some([only]) => *only,
            Some(several) => {
                let message =
                    format!("`{shown}` could be any of the columns {}", listed(several.iter().copied()));
                return Err(Diagnostic::new(message, name.place.clone())
                    .help("names ignore letter case, so rename all but one of them in the events"));
            }
            None if self.schema.open => &name.text,
            None => {
                let help = choices(&name.text, "columns", self.schema.columns.iter().map(String::as_str));
                return Err(Diagnostic::new(
                    format!("the events have no column `{shown}`"),
                    name.place.clone(),
                )
                .help(help));
            }
        };
        Ok(*self.fields.entry(folded).or_insert_with(|| {
            self.layout
                .fields
                .push(Field { name: spelling.to_owned(), is_time: self.schema.is_time(spelling) });
            self.layout.fields.len() - 1
        }))
    }
}

#[derive(Default)]
pub(super) struct Variables {
    pub(super) list: Vec<Variable>,
    ids: HashMap<String, VarId>,
}

impl Variables {
    pub(super) fn declare(&mut self, name: &Name, event_type: TypeId, layout: &Layout) -> Parsed<VarId> {
        let id = *self.ids.entry(fold_name(&name.text)).or_insert_with(|| {
            self.list.push(Variable { name: name.text.clone(), event_type, conditions: Vec::new() });
            self.list.len() - 1
        });
        if self.list[id].event_type == event_type {
            return Ok(id);
        }
        let known = excerpt(&layout.types[self.list[id].event_type as usize]);
        let message = format!("the variable `{}` already has the type `{known}`", excerpt(&name.text));
        Err(Diagnostic::new(message, name.place.clone()).help("give this step another variable"))
    }

    pub(super) fn find(&self, name: &Name, layout: &Layout) -> Parsed<VarId> {
        self.ids.get(&fold_name(&name.text)).copied().ok_or_else(|| {
            let as_type = layout.type_id(&name.text);
            let help = match self.list.iter().find(|variable| variable.event_type == as_type) {
                Some(variable) => {
                    format!("that is a type; did you mean its variable `{}`?", shown(&variable.name))
                }
                None => {
                    choices(&name.text, "variables", self.list.iter().map(|variable| variable.name.as_str()))
                }
            };
            let message = format!("the pattern has no variable `{}`", excerpt(&name.text));
            Diagnostic::new(message, name.place.clone()).help(help)
        })
    }
}

/// A name as a query would spell it, for a message.
pub(super) fn shown(name: &str) -> String {
    show_name(&excerpt(name))
}

fn choices<'a>(wrong: &str, kind: &str, known: impl ExactSizeIterator<Item = &'a str> + Clone) -> String {
    match closest(wrong, known.clone()) {
        Some(meant) => format!("did you mean `{}`?", shown(meant)),
        None => format!("the {kind} are {}", listed(known)),
    }
}

fn listed<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 30;
    let more = names.len().saturating_sub(SHOWN);
    let list = names.take(SHOWN).map(shown).collect::<Vec<_>>().join(", ");
    if more == 0 { list } else { format!("{list} and {more} more") }
}
