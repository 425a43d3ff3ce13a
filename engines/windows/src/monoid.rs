//! The algebra that windows rely on: an associative product with an identity.
//!
//! No structure here assumes commutativity or an inverse, so the older operand is always on the left.

/// An associative way to combine partial aggregates, with a two-sided identity.
///
/// A monoid is a value, so it can carry a size chosen at run time. Only [`identity`](Self::identity) and
/// [`combine`](Self::combine) are required. Where a partial is large or owns heap storage, override the three
/// in-place forms too, and give the partial a [`Clone::clone_from`] that reuses storage (a derived one does not).
pub trait Monoid {
    /// The aggregate of a run of items.
    type Partial: Clone;

    /// The aggregate of no items.
    fn identity(&self) -> Self::Partial;

    /// Returns `older ⊗ younger`.
    fn combine(&self, older: &Self::Partial, younger: &Self::Partial) -> Self::Partial;

    /// Overwrites `out` with `older ⊗ younger`.
    #[inline]
    fn combine_into(&self, older: &Self::Partial, younger: &Self::Partial, out: &mut Self::Partial) {
        *out = self.combine(older, younger);
    }

    /// Replaces `product` with `product ⊗ younger`.
    #[inline]
    fn append(&self, product: &mut Self::Partial, younger: &Self::Partial) {
        *product = self.combine(product, younger);
    }

    /// Replaces `product` with `older ⊗ product`.
    #[inline]
    fn prepend(&self, older: &Self::Partial, product: &mut Self::Partial) {
        *product = self.combine(older, product);
    }
}

/// A monoid with a way in and a way out. Windows store partials; their callers lift and lower.
pub trait Aggregation: Monoid {
    /// One item of the stream.
    type Input;
    /// The answer for a window.
    type Output;

    /// The partial of a single item.
    fn lift(&self, input: Self::Input) -> Self::Partial;

    /// The answer that a partial stands for.
    fn lower(&self, partial: &Self::Partial) -> Self::Output;
}

/// Whether a partial is a few plain words, so that making a new one costs no more than updating one in place.
pub(crate) const fn is_small<P>() -> bool {
    size_of::<P>() <= 32 && !std::mem::needs_drop::<P>()
}

/// Overwrites `out` with the product of `partials`.
#[inline(always)]
pub(crate) fn fold_into<M: Monoid>(monoid: &M, partials: &[M::Partial], out: &mut M::Partial) {
    if is_small::<M::Partial>() {
        *out = fold_small(monoid, partials);
        return;
    }
    match partials {
        [] => *out = monoid.identity(),
        [only] => out.clone_from(only),
        [first, second, rest @ ..] => {
            monoid.combine_into(first, second, out);
            rest.iter().for_each(|partial| monoid.append(out, partial));
        }
    }
}

/// Folds in balanced groups. That shortens the chain of dependent combines, which the compiler may not do to floats.
#[inline(always)]
fn fold_small<M: Monoid>(monoid: &M, partials: &[M::Partial]) -> M::Partial {
    let join = |older, younger| monoid.combine(&older, &younger);
    let two = |run: &[M::Partial]| monoid.combine(&run[0], &run[1]);
    let four = |run: &[M::Partial]| join(two(run), two(&run[2..]));
    let (eights, mut rest) = partials.as_chunks::<8>();
    let head =
        eights.iter().fold(monoid.identity(), |head, run| join(head, join(four(run), four(&run[4..]))));
    let mut tail = monoid.identity();
    if let Some(run) = rest.split_off(..4) {
        tail = four(run);
    }
    if let Some(run) = rest.split_off(..2) {
        tail = join(tail, two(run));
    }
    if let Some(last) = rest.first() {
        tail = monoid.combine(&tail, last);
    }
    join(head, tail)
}
