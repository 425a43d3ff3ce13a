//! A syntax tree becomes a checked [`Query`]: names are resolved, and what has no meaning is refused.

mod condition;
mod names;
mod output;
mod pattern;
mod term;

use foldhash::HashSet;
use trendagg_core::{Diagnostic, Limits, Result, Schema};

use self::names::{Catalogue, Variables};
use self::pattern::Shape;
use crate::syntax::{self, Parsed, excerpt};
use crate::{Query, Workload};

/// How many queries of the greatest allowed size one file may hold. Unrolling counts takes time, and a short file
/// could otherwise ask for hours of it.
const LARGEST_QUERIES: u64 = 20;

/// Reads and checks a file of queries over events with this schema.
///
/// With no events at hand, pass [`Schema::unknown`]. Every refusal is an [`Error::Text`](trendagg_core::Error::Text).
///
/// ```
/// use trendagg_core::{Limits, Schema};
///
/// let text = "rising: PATTERN Stock S+ WHERE S.price < NEXT(S).price WITHIN 1 min";
/// let workload = trendagg_query::compile(text, &Schema::unknown(), &Limits::default())?;
/// assert_eq!(workload.queries[0].name, "rising");
/// assert_eq!(workload.layout.types, ["Stock"]);
/// # Ok::<(), trendagg_core::Error>(())
/// ```
pub fn compile(text: &str, schema: &Schema, limits: &Limits) -> Result<Workload> {
    let mut catalogue = Catalogue::new(schema);
    let (mut queries, mut names, mut places) = (Vec::new(), HashSet::default(), 0);
    let most_places = limits.states.saturating_mul(LARGEST_QUERIES).saturating_add(text.len() as u64);
    for (id, tree) in syntax::parse(text, limits)?.iter().enumerate() {
        let mut variables = Variables::default();
        let pattern = pattern::resolve(&tree.pattern, &mut catalogue, &mut variables)?;
        let shape = Shape::of(&pattern, tree, variables.list.len(), limits)?;
        places += shape.places;
        if places > most_places {
            let message =
                format!("the queries up to here are past the limit of {most_places} template states in all");
            return Err(Diagnostic::limit(message, tree.pattern_place.clone())
                .help("--max-states raises it")
                .into());
        }
        let query = Query {
            id,
            name: name(id, tree, &mut names)?,
            place: tree.place.clone(),
            variables: variables.list.clone(),
            pattern,
            semantics: tree.semantics,
            equivalence: Vec::new(),
            group_by: Vec::new(),
            neighbours: Vec::new(),
            pairs: Vec::new(),
            span: tree.span,
            windows: tree.windows,
            aggregates: Vec::new(),
            outputs: Vec::new(),
        };
        let mut checker = Checker { text, catalogue: &mut catalogue, variables, shape, query };
        tree.condition.iter().try_for_each(|condition| checker.conditions(condition))?;
        checker.query.equivalence.sort_unstable();
        checker.query.equivalence.dedup();
        checker.outputs(tree)?;
        queries.push(checker.query);
    }
    Ok(Workload { queries, layout: catalogue.layout })
}

/// Refuses a file of queries that is not well formed, whatever the events. [`compile`] does this and more.
pub fn check_syntax(text: &str, limits: &Limits) -> Result<()> {
    syntax::parse(text, limits)?;
    Ok(())
}

fn name(id: usize, tree: &syntax::Query, taken: &mut HashSet<String>) -> Parsed<String> {
    let (name, place) = match &tree.name {
        Some(name) => (name.text.clone(), &name.place),
        None => (format!("q{}", id + 1), &tree.place),
    };
    if taken.insert(name.clone()) {
        return Ok(name);
    }
    Err(Diagnostic::new(format!("an earlier query is also named `{}`", excerpt(&name)), place.clone())
        .help("rows are told apart by name, so start this query with another, as in `other:`"))
}

/// Fills in a query whose pattern is known.
struct Checker<'a, 's> {
    text: &'a str,
    catalogue: &'a mut Catalogue<'s>,
    variables: Variables,
    shape: Shape,
    query: Query,
}

impl Checker<'_, '_> {
    /// A piece of the text, for a message.
    fn quote(&self, place: &syntax::Place) -> String {
        excerpt(&self.text[place.clone()])
    }
}
