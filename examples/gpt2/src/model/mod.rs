//! GPT-2 in `f16`, on `sarek::algorithms` and three small kernels.
//!
//! A [`Model`] holds the weights, and a [`Batch`] the sequences that it continues. The sequences' lengths
//! and tokens stay on the device, so one recorded step can be replayed for every token.

mod batch;
mod kernels;
mod weights;

pub use batch::Batch;
pub use weights::{Config, Model};
