//! rustc finds a member of the wrapper, where device code would go on through `Deref`.
#![allow(dead_code)]

#[sarek::device]
mod wrappers {
    pub struct Weights(pub [f32; 3]);

    impl std::ops::Deref for Weights {
        type Target = [f32; 3];

        fn deref(&self) -> &[f32; 3] {
            &self.0
        }
    }
}
use wrappers::Weights;

impl Weights {
    fn len(&self) -> usize {
        0
    }
}

impl std::ops::Index<usize> for Weights {
    type Output = f32;

    fn index(&self, _: usize) -> &f32 {
        &0.0
    }
}

#[sarek::device]
fn a_method(weights: Weights) -> usize {
    weights.len()
}

#[sarek::device]
fn an_index(weights: Weights) -> f32 {
    weights[0]
}

fn main() {}
