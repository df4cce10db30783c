//! The test oracle: draws arguments for each generated function and calls it on the host, as rustc
//! compiled it. The expected outcome is a hash or a panic's message.

use std::hint::black_box;
use std::panic;

use sarek_core::testing::Rng;

use crate::{Batch, inputs};

const CALLS_PER_FUNCTION: usize = 24;

/// A call that panics needs a launch of its own, so only this many are kept for each message.
const PANICS_PER_MESSAGE: usize = 2;

/// The bits of three arguments, and then the function's position in its batch.
pub type Case = [u64; 4];

/// A hash, or a panic's message.
pub type Outcome = Result<u64, String>;

pub struct Expected {
    pub case: Case,
    pub outcome: Outcome,
}

pub fn expectations(batch: &Batch) -> Vec<Expected> {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let mut calls: Vec<Expected> = Vec::new();
    for (at, function) in (0..).zip(batch.functions) {
        let mut rng = Rng::new(!function.seed);
        let first = calls.len();
        for _ in 0..CALLS_PER_FUNCTION {
            let [a, b, c] = function.inputs.map(|ty| inputs::argument(&mut rng, ty));
            let call = expect(batch.host, [a, b, c, at]);
            let alike = calls[first..]
                .iter()
                .filter(|earlier| earlier.outcome == call.outcome);
            if call.outcome.is_ok() || alike.count() < PANICS_PER_MESSAGE {
                calls.push(call);
            }
        }
    }
    panic::set_hook(hook);
    calls
}

fn expect(host: fn(Case) -> u64, case: Case) -> Expected {
    let outcome = panic::catch_unwind(|| black_box(host)(case));
    let outcome = outcome.map_err(|payload| match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(payload) => payload
            .downcast_ref::<&str>()
            .expect("a panic has a message")
            .to_string(),
    });
    Expected { case, outcome }
}
