//! The kernels that show whether a gain carries over to code that nobody looked at.
//!
//! Do not read them, or their generated code, while you work on the compiler.

mod block_sparse;
mod cross_entropy;
mod jacobi;
mod layer_norm_backward;
mod min_hash;
mod resize;
mod rotary;
mod sobel;
mod springs;
mod srad;
mod syrk;
mod top_k;
mod triangles;
mod walsh;

use crate::draft::{Entry, entries};

pub const ALL: &[Entry] = entries![
    block_sparse,
    cross_entropy,
    jacobi,
    layer_norm_backward,
    min_hash,
    resize,
    rotary,
    sobel,
    springs,
    srad,
    syrk,
    top_k,
    triangles,
    walsh,
];
