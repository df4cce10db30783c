use super::divergent_barriers;
use crate::passes::optimize;
use crate::testing::{Options, fixture::seeds, generate};

#[test]
fn generated_barriers_are_accepted_before_and_after_optimizing() {
    for seed in 0..seeds() {
        let kernel = generate(seed, Options::default()).kernel;
        assert_eq!(divergent_barriers(&kernel), [], "seed {seed}");
        assert_eq!(divergent_barriers(&optimize(kernel)), [], "seed {seed}");
    }
}
