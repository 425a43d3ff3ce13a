//! A query's template: its variables, and which can follow which.

use trendagg_core::{Layout, Limits, Result};
use trendagg_query::{Pattern, Query, Template, Way};

use super::section::{Edge, Look, Section};

/// Counts can unroll a pattern to more ways than anyone would read.
const MOST_WAYS: usize = 200;

pub(super) fn section(query: &Query, layout: &Layout, limits: &Limits) -> Result<Section> {
    let template = Template::of(query, limits)?;
    let mut section = Section::new(format!("Template of {}", query.name), []);
    let ways = template.start.len() + template.places.iter().map(|place| place.ways.len()).sum::<usize>();
    if ways > MOST_WAYS {
        let places = template.places.len();
        section.lines.push(format!("{places} places and {ways} ways between them: too many to show"));
        return Ok(section);
    }
    let (printer, names) = (query.printer(layout), place_names(query, &template));
    let negations = negation_texts(query, &template, layout, limits);
    let mut rows = Vec::new();
    for (name, place) in names.iter().zip(&template.places) {
        let variable = &query.variables[place.variable];
        let type_name = &layout.types[variable.event_type as usize];
        let mut label = vec![if type_name == name { name.clone() } else { format!("{type_name} {name}") }];
        label.extend(variable.conditions.iter().map(|own| printer.own(place.variable, own)));
        section.figure.node(label, Look::Plain);
    }
    let [start, end] = ["start", "end"].map(|name| section.figure.node([name.into()], Look::Bare));
    let places = template.places.iter().enumerate().map(|(at, place)| (Some(at), &place.ways));
    for (from, ways) in [(None, &template.start)].into_iter().chain(places) {
        let variable = |place: Option<usize>| place.map(|place| template.places[place].variable);
        // The way to the end is stored first, and reads better last.
        let (stops, steps): (Vec<_>, Vec<_>) = ways.iter().partition(|way| way.to.is_none());
        for Way { to, guards } in steps.into_iter().chain(stops) {
            let links = query.neighbours.iter();
            let links = links
                .filter(|link| (Some(link.earlier), Some(link.later)) == (variable(from), variable(*to)));
            let mut conditions: Vec<_> = links.map(|link| printer.neighbour(link)).collect();
            conditions.extend(guards.iter().map(|&guard| negations[guard].clone()));
            let name = |place: Option<usize>, or: &str| place.map_or(or.into(), |place| names[place].clone());
            rows.push([name(from, "(start)"), format!("-> {}", name(*to, "(end)")), conditions.join(", ")]);
            section.figure.edge(from.unwrap_or(start), to.unwrap_or(end), Edge::Arrow(conditions));
        }
    }
    section.table(rows);
    Ok(section)
}

/// A place is named by its variable, with a number where that has several places.
fn place_names(query: &Query, template: &Template) -> Vec<String> {
    let name = |at: usize| {
        let variable = template.places[at].variable;
        let among =
            |end: usize| template.places[..end].iter().filter(|other| other.variable == variable).count();
        let name = &query.variables[variable].name;
        if among(template.places.len()) > 1 { format!("{name}/{}", among(at + 1)) } else { name.clone() }
    };
    (0..template.places.len()).map(name).collect()
}

/// For each of the template's negations, the step of the query that it came from.
fn negation_texts(query: &Query, template: &Template, layout: &Layout, limits: &Limits) -> Vec<String> {
    let text = |negation: &Template| {
        let is_source = |part: &&Pattern| {
            let Pattern::Not(body) = part else { return false };
            let alone = Query { pattern: Pattern::clone(body), ..query.clone() };
            Template::of(&alone, limits).is_ok_and(|template| template == *negation)
        };
        let source = query.pattern.parts().into_iter().find(is_source);
        source.map_or("NOT".into(), |part| query.printer(layout).pattern(part))
    };
    template.negations.iter().map(text).collect()
}
