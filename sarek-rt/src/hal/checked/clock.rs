//! Sparse, persistent vector clocks, stored as big-endian Patricia trees (Okasaki and Gill).
//!
//! A launch has too many threads for a dense clock. Here a copy is one reference count, and a join skips
//! each subtree that both sides share, so it costs only their difference.

use std::cell::Cell;
use std::rc::Rc;

/// A time for each key, which is zero for most.
#[derive(Clone, Default)]
pub(super) struct Clock(Option<Rc<Node>>);

/// A node of a radix tree with no chains of single children.
struct Node {
    /// The bits above `span` that all of its keys have.
    prefix: u64,
    /// Ones at the low bits in which its keys may differ.
    span: u64,
    contents: Contents,
}

enum Contents {
    Time(u32),
    /// By the highest bit of the span.
    Halves([Rc<Node>; 2]),
}

thread_local! {
    static NODES: Cell<u64> = const { Cell::new(0) };
}

/// The memory that all of this thread's clocks take.
pub(super) fn bytes_in_use() -> u64 {
    NODES.get() * size_of::<(Node, [usize; 2])>() as u64
}

impl Drop for Node {
    fn drop(&mut self) {
        NODES.set(NODES.get() - 1);
    }
}

impl Node {
    fn new(prefix: u64, span: u64, contents: Contents) -> Rc<Self> {
        NODES.set(NODES.get() + 1);
        let prefix = prefix & !span;
        Rc::new(Self {
            prefix,
            span,
            contents,
        })
    }

    fn covers(&self, key: u64) -> bool {
        key & !self.span == self.prefix
    }
}

/// Which half of a node with this span has a key.
fn half(span: u64, key: u64) -> usize {
    usize::from(key & span > span >> 1)
}

/// It is one of the two if that has all of the other, which keeps later joins short.
fn joined(a: &Rc<Node>, b: &Rc<Node>) -> Rc<Node> {
    if Rc::ptr_eq(a, b) {
        return a.clone();
    } else if a.span < b.span {
        return joined(b, a);
    } else if !a.covers(b.prefix) {
        let span = u64::MAX >> (a.prefix ^ b.prefix).leading_zeros();
        let mut halves = [a.clone(), b.clone()];
        halves.swap(0, half(span, a.prefix));
        return Node::new(a.prefix, span, Contents::Halves(halves));
    }
    let halves = match (&a.contents, &b.contents) {
        (Contents::Time(x), Contents::Time(y)) => return if x >= y { a } else { b }.clone(),
        (Contents::Halves(x), Contents::Halves(y)) if a.span == b.span => {
            [joined(&x[0], &y[0]), joined(&x[1], &y[1])]
        }
        (Contents::Halves(x), _) => {
            let mut halves = x.clone();
            let side = half(a.span, b.prefix);
            halves[side] = joined(&x[side], b);
            halves
        }
        (Contents::Time(_), Contents::Halves(_)) => unreachable!("a leaf has the least span"),
    };
    let is_same = |node: &&Rc<Node>| {
        matches!(&node.contents, Contents::Halves([low, high])
            if Rc::ptr_eq(low, &halves[0]) && Rc::ptr_eq(high, &halves[1]))
    };
    match [a, b].into_iter().find(is_same) {
        Some(same) => same.clone(),
        None => Node::new(a.prefix, a.span, Contents::Halves(halves)),
    }
}

impl Clock {
    /// The clock that has a time for one key.
    pub fn of(key: u64, time: u32) -> Self {
        Self(Some(Node::new(key, 0, Contents::Time(time))))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn time(&self, key: u64) -> u32 {
        let mut next = self.0.as_ref();
        while let Some(node) = next.filter(|node| node.covers(key)) {
            match &node.contents {
                Contents::Time(time) => return *time,
                Contents::Halves(halves) => next = Some(&halves[half(node.span, key)]),
            }
        }
        0
    }

    /// Takes the later time for each key.
    pub fn join(&mut self, other: &Self) {
        if let Some(other) = &other.0 {
            self.0 = Some(joined(self.0.as_ref().unwrap_or(other), other));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use sarek_core::testing::Rng;

    use super::*;

    #[test]
    fn joins_agree_with_maps_and_free_their_nodes() {
        let mut rng = Rng::new(1);
        let mut all = vec![(Clock::default(), BTreeMap::new()); 8];
        let keys = Vec::from_iter((0..40).map(|at| rng.bits() >> (at * 3 % 64)));
        for _ in 0..2000 {
            let key = rng.pick(&keys);
            let time = rng.bits() as u32;
            let (clock, map) = match rng.below(16) {
                at @ 0..8 => all[at].clone(),
                _ => (Clock::of(key, time), BTreeMap::from([(key, time)])),
            };
            let to = &mut all[rng.below(8)];
            to.0.join(&clock);
            for (key, time) in map {
                let known = to.1.entry(key).or_default();
                *known = time.max(*known);
            }
            for key in &keys {
                assert_eq!(to.0.time(*key), to.1.get(key).copied().unwrap_or(0));
            }
        }
        drop(all);
        assert_eq!(bytes_in_use(), 0);
    }
}
