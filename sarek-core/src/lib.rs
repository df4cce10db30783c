//! Sarek's compiler below the syntax: the IR, its passes, the layout rules and the printers.
//!
//! The front end in `sarek-macros` builds a [`Kernel`](ir::Kernel). [`opt::optimize`] turns it into
//! a checked and an unchecked variant, and [`pipeline::lower`] lowers each for a
//! [`Target`](target::Target). The runtime uses the same code to fuse kernels, to lower one for a
//! faulty driver, and to interpret one.
//!
//! Layers: collections > ids > ir > layout > text > verify > analysis > target > transform > opt > legalize > interp > emit > pipeline > fuse > testing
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
