//! Sarek's compiler below the syntax: the IR, its passes, the layout rules and the emitters.
//!
//! Layers: collections > ids > ir > layout > text > verify > analysis > target > transform > opt > legalize > interp > emit > pipeline > fuse
#![forbid(unsafe_code)]

pub mod analysis;
pub mod collections;
pub mod emit;
pub mod fuse;
pub mod ids;
pub mod interp;
pub mod ir;
pub mod layout;
pub mod legalize;
pub mod opt;
pub mod pipeline;
pub mod target;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
pub mod text;
pub mod transform;
pub mod verify;
