//! `GROUP-BY` and `RETURN`: what a row holds, and under which keys.

use foldhash::{HashMap, HashSet};
use trendagg_core::{ColumnId, Diagnostic};

use super::Checker;
use super::names::shown;
use crate::syntax::{self, Attribute, Item, ItemKind, Parsed, Place, Shift, Term, excerpt, without_spaces};
use crate::{Aggregate, GroupKey, Output, Source, Statistic, Unit, VarId};

/// The keys that a written row has of its own.
const ROW_KEYS: [&str; 5] = ["query", "window_start", "window_end", "revision", "retracted"];

impl Checker<'_, '_> {
    /// Grouping attributes that `RETURN` leaves out come first.
    pub(super) fn outputs(&mut self, tree: &syntax::Query) -> Parsed<()> {
        let groups = self.group_by(&tree.group_by)?;
        let mut returned = Vec::new();
        for item in &tree.items {
            let (source, unit) = self.item(item, &groups)?;
            returned.push(match &item.alias {
                Some(alias) => (Output { key: alias.text.clone(), source, unit }, &alias.place),
                None => (Output { key: self.key(&item.place), source, unit }, &item.place),
            });
        }
        if tree.items.is_empty() {
            self.query.aggregates.push(Aggregate::Trends);
            returned.push((
                Output { key: "COUNT(*)".to_owned(), source: Source::Cell(0), unit: Unit::Plain },
                &tree.place,
            ));
        }
        let sources: HashSet<Source> = returned.iter().map(|(output, _)| output.source).collect();
        let left_out =
            tree.group_by.iter().enumerate().filter(|(group, _)| !sources.contains(&Source::Group(*group)));
        let left_out = left_out.map(|(group, attribute)| {
            let unit = self.unit_of_column(self.query.group_by[group].column);
            (Output { key: self.key(&attribute.place), source: Source::Group(group), unit }, &attribute.place)
        });
        let outputs: Vec<(Output, &Place)> = left_out.chain(returned).collect();
        let mut taken: HashSet<&str> = ROW_KEYS.into_iter().collect();
        if let Some((output, place)) = outputs.iter().find(|(output, _)| !taken.insert(&output.key)) {
            let message = format!("each row already has the key `{}`", excerpt(&output.key));
            return Err(Diagnostic::new(message, (*place).clone())
                .help("give it another in RETURN with AS, as in `RETURN query AS search, COUNT(*)`"));
        }
        self.query.outputs = outputs.into_iter().map(|(output, _)| output).collect();
        Ok(())
    }

    fn key(&self, place: &Place) -> String {
        without_spaces(&self.text[place.clone()])
    }

    fn group_by(&mut self, attributes: &[Attribute]) -> Parsed<HashMap<GroupKey, usize>> {
        let (mut groups, mut qualifier) = (HashMap::default(), None);
        for attribute in attributes {
            let key = self.group_key(attribute)?;
            if let Some(variable) = key.variable.filter(|_| key.variable != qualifier) {
                self.check_qualifier(variable, qualifier, attribute)?;
                qualifier = key.variable;
            }
            if groups.insert(key, self.query.group_by.len()).is_some() {
                let message = format!("`{}` is already in GROUP-BY", self.quote(&attribute.place));
                return Err(Diagnostic::new(message, attribute.place.clone()).help("name it once"));
            }
            self.query.group_by.push(key);
        }
        Ok(groups)
    }

    fn group_key(&mut self, attribute: &Attribute) -> Parsed<GroupKey> {
        let variable =
            attribute.variable.as_ref().map(|name| self.variables.find(name, &self.catalogue.layout));
        Ok(GroupKey { variable: variable.transpose()?, column: self.catalogue.column(&attribute.column)? })
    }

    fn check_qualifier(&self, variable: VarId, other: Option<VarId>, attribute: &Attribute) -> Parsed<()> {
        let fault = if other.is_some() {
            "GROUP-BY already names another variable"
        } else if self.shape.is_negated[variable] {
            "it stands under NOT"
        } else if self.query.pattern.binds(variable).0 == 0 {
            "not every trend has it"
        } else {
            return Ok(());
        };
        let name = shown(&self.query.variables[variable].name);
        Err(Diagnostic::new(
            format!("trends cannot be grouped by `{name}`: {fault}"),
            attribute.place.clone(),
        )
        .help(format!(
            "if all events share the attribute, group by a bare `{}`",
            shown(&attribute.column.text)
        )))
    }

    fn item(&mut self, item: &Item, groups: &HashMap<GroupKey, usize>) -> Parsed<(Source, Unit)> {
        let (aggregate, unit) = match &item.kind {
            ItemKind::Attribute(attribute) => return self.returned_group(attribute, groups),
            ItemKind::Trends => (Aggregate::Trends, Unit::Plain),
            ItemKind::Events(name) => {
                (Aggregate::Events(self.variables.find(name, &self.catalogue.layout)?), Unit::Plain)
            }
            ItemKind::Distinct(name) => (Aggregate::Distinct(self.equivalence_attribute(name)?), Unit::Plain),
            ItemKind::Of(statistic, term) => self.statistic(*statistic, term)?,
        };
        self.query.aggregates.push(aggregate);
        Ok((Source::Cell(self.query.aggregates.len() - 1), unit))
    }

    /// `district` may stand for `T.district`, and the other way round, since both have the group's value.
    fn returned_group(
        &mut self,
        attribute: &Attribute,
        groups: &HashMap<GroupKey, usize>,
    ) -> Parsed<(Source, Unit)> {
        let key = self.group_key(attribute)?;
        let other_spelling = match key.variable {
            Some(_) => None,
            None => self.query.group_by.iter().find_map(|group| group.variable),
        };
        match groups.get(&key).or_else(|| groups.get(&GroupKey { variable: other_spelling, ..key })) {
            Some(group) => Ok((Source::Group(*group), self.unit_of_column(key.column))),
            None => {
                let quoted = self.quote(&attribute.place);
                Err(Diagnostic::new(
                    format!("`{quoted}` has no single value in a row"),
                    attribute.place.clone(),
                )
                .help(format!("add `GROUP-BY {quoted}`, or aggregate it with SUM, AVG, MIN or MAX")))
            }
        }
    }

    fn equivalence_attribute(&mut self, name: &syntax::Name) -> Parsed<ColumnId> {
        let column = self.catalogue.column(name)?;
        if self.query.equivalence.binary_search(&column).is_ok() {
            return Ok(column);
        }
        Err(Diagnostic::new("COUNT(DISTINCT ...) counts only an equivalence attribute", name.place.clone())
            .help(format!("add `[{}]` to WHERE, so that each trend has one value of it", shown(&name.text))))
    }

    fn statistic(&mut self, statistic: Statistic, term: &Term) -> Parsed<(Aggregate, Unit)> {
        let (keyword, roles, operand) = (statistic.keyword(), self.roles(term)?, self.operand(term, None)?);
        self.refuse_text(&operand, keyword)?;
        let [(Shift::None, variable)] = roles[..] else {
            let message =
                format!("{keyword} takes arithmetic over exactly one variable, without NEXT or PREV");
            let help = format!("write it as in `{keyword}({}.price)`", self.some_variable());
            return Err(Diagnostic::new(message, term.place.clone()).help(help));
        };
        if operand.unit == Unit::Instant && matches!(statistic, Statistic::Sum | Statistic::Average) {
            return Err(Diagnostic::new(format!("instants have no {keyword}"), term.place.clone())
                .help("MIN and MAX give the first and the last"));
        }
        Ok((Aggregate::Of(statistic, variable, operand.expr), operand.unit))
    }
}
