//! GPT-2 on Sarek: [`model`] runs it, and [`Checkpoint`] reads its files.

mod checkpoint;
mod hub;
pub mod model;

pub use checkpoint::Checkpoint;
