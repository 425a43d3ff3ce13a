//! The three ways to find a heavy independent set in the Sharon graph.

use trendagg_core::{Error, Result};

use super::graph::{Graph, Vertices};

/// Takes the largest weight / (degree + 1) and drops its conflicts, until no vertex is left.
pub(crate) fn greedy(graph: &Graph) -> Vec<usize> {
    let (mut plan, mut open) = (Vec::new(), graph.beneficial());
    let best = |open: &Vertices| {
        open.ones().map(|vertex| (vertex, graph.ratio(vertex, open))).max_by(|a, b| a.1.total_cmp(&b.1))
    };
    while let Some((vertex, _)) = best(&open) {
        plan.push(vertex);
        open.remove(vertex);
        open.difference_with(&graph.conflicts[vertex]);
    }
    plan
}

/// Tries every subset of the beneficial vertices, valid or not, or refuses if they number over `budget`.
pub(crate) fn exhaustive(graph: &Graph, budget: u64) -> Result<Vec<usize>> {
    let vertices: Vec<usize> = graph.beneficial().ones().collect();
    let subsets = 1_u64.checked_shl(vertices.len() as u32).filter(|&subsets| subsets <= budget);
    let what = "plans in an exhaustive search (--plan-finder sharon has no such limit)";
    let subsets = subsets.ok_or(Error::Limit { what, limit: budget, flag: "--max-plans" })?;
    let graph = graph.among(&vertices);
    let conflicts: Vec<u64> =
        graph.conflicts.iter().map(|others| others.ones().map(|other| 1 << other).sum()).collect();
    let members = |subset: u64| {
        let rest = std::iter::successors(Some(subset), |rest| Some(rest & rest.wrapping_sub(1)));
        rest.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
    };
    let best = (0..subsets)
        .filter(|&subset| members(subset).all(|vertex| conflicts[vertex] & subset == 0))
        .map(|subset| (subset, graph.score(members(subset))))
        .max_by(|a, b| a.1.total_cmp(&b.1));
    Ok(members(best.map_or(0, |best| best.0)).map(|vertex| vertices[vertex]).collect())
}

/// Searches the valid plans among `undecided` for about `budget` steps, and says whether it got through them.
///
/// The search starts from the vertices of `known`, a valid plan, so it never returns a worse one.
pub(crate) fn search(graph: &Graph, undecided: Vertices, known: &[usize], budget: u64) -> (Vec<usize>, bool) {
    let mut components = graph.components(undecided);
    // Small parts go first, and leave what they do not spend to the large ones.
    components.sort_by_key(Vec::len);
    let (mut plan, mut complete, mut unspent) = (Vec::new(), true, budget);
    for (left, mut vertices) in (1..=components.len() as u64).rev().zip(components) {
        vertices.sort_by(|&a, &b| graph.weights[b].total_cmp(&graph.weights[a]));
        let part = graph.among(&vertices);
        let known = (0..vertices.len()).filter(|&vertex| known.contains(&vertices[vertex])).collect();
        let mut search = Search::new(&part, known);
        complete &= search.run(unspent / left);
        unspent = unspent.saturating_sub(search.steps);
        plan.extend(search.best.iter().map(|&vertex| vertices[vertex]));
    }
    (plan, complete)
}

/// A depth-first walk over the valid plans of a graph whose vertices are numbered from the heaviest down.
struct Search<'a> {
    graph: &'a Graph,
    best: Vec<usize>,
    best_score: f64,
    steps: u64,
}

impl<'a> Search<'a> {
    fn new(graph: &'a Graph, known: Vec<usize>) -> Self {
        let mut search = Self { graph, best: Vec::new(), best_score: 0.0, steps: 0 };
        search.offer(&known);
        search.offer(&greedy(graph));
        search
    }

    fn offer(&mut self, plan: &[usize]) -> f64 {
        let score = self.graph.score(plan.iter().copied());
        if score > self.best_score {
            (self.best, self.best_score) = (plan.to_vec(), score);
        }
        score
    }

    /// Returns whether the walk ended within `budget`.
    fn run(&mut self, budget: u64) -> bool {
        let mut plan = Vec::new();
        // For the plan and each of its beginnings: its score, and the vertices still to be tried after it.
        let mut levels = vec![(0.0, self.graph.beneficial())];
        while let Some((score, open)) = levels.last_mut() {
            if self.steps >= budget {
                return false;
            }
            let promising = *score + self.most_to_gain(open.clone()) > self.best_score;
            if let Some(vertex) = open.minimum().filter(|_| promising) {
                open.remove(vertex);
                let mut compatible = open.clone();
                compatible.difference_with(&self.graph.conflicts[vertex]);
                plan.push(vertex);
                levels.push((self.offer(&plan), compatible));
            } else {
                levels.pop();
                plan.pop();
            }
        }
        true
    }

    /// Covers `open` with cliques. A plan holds at most one vertex of each, at best its heaviest.
    fn most_to_gain(&mut self, mut open: Vertices) -> f64 {
        // A step is one word of one vertex's conflicts, so that a budget buys about the same time in any graph.
        self.steps += ((1 + open.count_ones(..)) * open.len().div_ceil(64)) as u64;
        let mut gain = 0.0;
        let mut joiners = Vertices::new();
        while let Some(heaviest) = open.minimum() {
            gain += self.graph.weights[heaviest];
            joiners.clone_from(&open);
            while let Some(member) = joiners.minimum() {
                open.remove(member);
                joiners.intersect_with(&self.graph.conflicts[member]);
            }
        }
        gain
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The paper's p1 to p7 are vertices 0 to 6.
    fn running_example() -> Graph {
        let cliques: [&[usize]; 3] = [&[0, 1, 2, 4], &[0, 2, 3, 4], &[0, 5]];
        Graph::from_cliques(vec![25.0, 9.0, 12.0, 15.0, 20.0, 8.0, 18.0], cliques)
    }

    fn sharon(graph: &Graph, budget: u64) -> (Vec<usize>, bool) {
        let reduction = graph.reduce();
        let (mut plan, complete) = search(graph, reduction.undecided, &[], budget);
        plan.extend(reduction.conflict_free);
        plan.sort_unstable();
        (plan, complete)
    }

    fn is_valid(graph: &Graph, plan: &[usize]) -> bool {
        plan.iter().all(|&a| plan.iter().all(|&b| !graph.conflicts[a][b]))
    }

    #[test]
    fn the_running_example_reduces_as_in_the_paper() {
        let graph = running_example();
        assert_eq!(format!("{:.2}", graph.guarantee(&graph.beneficial())), "38.57");
        let reduction = graph.reduce();
        assert_eq!((reduction.conflict_free, reduction.conflict_ridden), (vec![6], vec![2]));
    }

    #[test]
    fn the_running_example_scores_43_greedily_and_50_at_best() {
        let graph = running_example();
        assert_eq!(graph.score(greedy(&graph)), 43.0);
        assert_eq!(exhaustive(&graph, 128), Ok(vec![1, 3, 5, 6]));
        assert_eq!(sharon(&graph, 1000), (vec![1, 3, 5, 6], true));
        assert_eq!(graph.score([1, 3, 5, 6]), 50.0);
    }

    #[test]
    fn past_its_budget_the_search_says_so_and_the_exhaustive_finder_refuses() {
        let graph = running_example();
        let (plan, complete) = sharon(&graph, 0);
        assert!(!complete && is_valid(&graph, &plan) && graph.score(plan) >= 43.0);
        assert!(matches!(exhaustive(&graph, 127), Err(Error::Limit { limit: 127, .. })));
    }

    #[test]
    fn a_clique_of_equals_is_not_reduced_to_nothing() {
        for size in 2..40 {
            let graph = Graph::from_cliques(vec![0.1; size], [&Vec::from_iter(0..size)[..]]);
            assert_eq!(sharon(&graph, 1000).0.len(), 1);
        }
    }

    fn graphs() -> impl Strategy<Value = Graph> {
        prop::collection::vec(-5..40, 1..13).prop_flat_map(|weights| {
            let edge = [0..weights.len(), 0..weights.len()];
            prop::collection::vec(edge, 0..50).prop_map(move |edges| {
                let weights = weights.iter().copied().map(f64::from).collect();
                Graph::from_cliques(weights, edges.iter().map(|edge| &edge[..]))
            })
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2018), ..ProptestConfig::default() })]

        #[test]
        fn the_sharon_finder_equals_the_exhaustive_one(graph in graphs()) {
            let (plan, complete) = sharon(&graph, u64::MAX);
            prop_assert!(complete && is_valid(&graph, &plan));
            prop_assert_eq!(graph.score(plan), graph.score(exhaustive(&graph, u64::MAX).unwrap()));
        }

        #[test]
        fn the_greedy_finder_keeps_its_guarantee(graph in graphs()) {
            let plan = greedy(&graph);
            prop_assert!(is_valid(&graph, &plan));
            prop_assert!(graph.score(plan) >= graph.guarantee(&graph.beneficial()) - 1e-9);
        }
    }
}
