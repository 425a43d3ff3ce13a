//! The Sharon graph: a vertex per candidate, weighted by its benefit, and an edge per conflict.
//!
//! A plan is an independent set, and the best plan is the heaviest one.

use fixedbitset::FixedBitSet;

/// A set of vertices.
pub(crate) type Vertices = FixedBitSet;

#[derive(Clone, Debug)]
pub(crate) struct Graph {
    pub weights: Vec<f64>,
    /// Symmetric, and no vertex conflicts with itself.
    pub conflicts: Vec<Vertices>,
}

/// What reduction has settled, and what it leaves to the search.
#[derive(Debug)]
pub(crate) struct Reduction {
    /// In every best plan.
    pub conflict_free: Vec<usize>,
    /// In no best plan.
    pub conflict_ridden: Vec<usize>,
    pub undecided: Vertices,
}

impl Graph {
    /// The graph in which two vertices conflict when some clique holds both.
    pub fn from_cliques<'a>(weights: Vec<f64>, cliques: impl IntoIterator<Item = &'a [usize]>) -> Self {
        let mut conflicts = vec![Vertices::with_capacity(weights.len()); weights.len()];
        let mut members = Vertices::with_capacity(weights.len());
        for clique in cliques {
            members.clear();
            members.extend(clique.iter().copied());
            clique.iter().for_each(|&vertex| conflicts[vertex].union_with(&members));
        }
        conflicts.iter_mut().enumerate().for_each(|(vertex, others)| others.remove(vertex));
        Self { weights, conflicts }
    }

    /// The graph among `vertices`, numbered in that order.
    pub fn among(&self, vertices: &[usize]) -> Self {
        let renumbered = |&vertex: &usize| {
            let mut others = Vertices::with_capacity(vertices.len());
            others.extend((0..vertices.len()).filter(|&other| self.conflicts[vertex][vertices[other]]));
            others
        };
        Self {
            weights: vertices.iter().map(|&vertex| self.weights[vertex]).collect(),
            conflicts: vertices.iter().map(renumbered).collect(),
        }
    }

    pub fn beneficial(&self) -> Vertices {
        let mut vertices = Vertices::with_capacity(self.weights.len());
        vertices.extend((0..self.weights.len()).filter(|&vertex| self.weights[vertex] > 0.0));
        vertices
    }

    pub fn score(&self, plan: impl IntoIterator<Item = usize>) -> f64 {
        plan.into_iter().fold(0.0, |score, vertex| score + self.weights[vertex])
    }

    /// Weight / (degree + 1), where only conflicts with `among` count.
    pub fn ratio(&self, vertex: usize, among: &Vertices) -> f64 {
        self.weights[vertex] / (self.conflicts[vertex].intersection_count(among) + 1) as f64
    }

    /// The score that the greedy finder is sure to reach.
    pub fn guarantee(&self, among: &Vertices) -> f64 {
        among.ones().map(|vertex| self.ratio(vertex, among)).sum()
    }

    /// Drops the candidates without benefit, takes the conflict-free and drops the conflict-ridden, until
    /// nothing changes.
    pub fn reduce(&self) -> Reduction {
        let (mut conflict_free, mut conflict_ridden) = (Vec::new(), Vec::new());
        let mut undecided = self.beneficial();
        loop {
            // The margin keeps rounding from dropping a vertex that just meets the guarantee.
            let guarantee = self.guarantee(&undecided) * (1.0 - 1e-9);
            let mut left = undecided.clone();
            for vertex in undecided.ones() {
                if self.conflicts[vertex].is_disjoint(&undecided) {
                    conflict_free.push(vertex);
                    left.remove(vertex);
                } else if self.score(undecided.difference(&self.conflicts[vertex])) < guarantee {
                    conflict_ridden.push(vertex);
                    left.remove(vertex);
                }
            }
            if left == undecided {
                return Reduction { conflict_free, conflict_ridden, undecided };
            }
            undecided = left;
        }
    }

    /// Splits `vertices` into parts that have no conflict with each other.
    pub fn components(&self, mut vertices: Vertices) -> Vec<Vec<usize>> {
        let mut components = Vec::new();
        while let Some(seed) = vertices.minimum() {
            vertices.remove(seed);
            let (mut component, mut visited) = (vec![seed], 0);
            while let Some(&vertex) = component.get(visited) {
                component.extend(self.conflicts[vertex].intersection(&vertices));
                vertices.difference_with(&self.conflicts[vertex]);
                visited += 1;
            }
            components.push(component);
        }
        components
    }
}
