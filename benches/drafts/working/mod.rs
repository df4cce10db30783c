//! The kernels that are run by default, and that the compiler may be tuned on.

mod adamw;
mod atax;
mod bfs;
mod bitonic_sort;
mod box_blur;
mod causal_softmax;
mod conv_i8;
mod embedding_bag;
mod encoder;
mod expert_matmul;
mod fdtd;
mod fft;
mod fir;
mod gelu;
mod gemm;
mod hash_lookup;
mod hotspot;
mod kmeans;
mod layer_norm;
mod lower_bound;
mod matmul_f16;
mod median;
mod needleman_wunsch;
mod neighbours;
mod paged_scores;
mod pathfinder;
mod rgb_to_yuv;
mod split_heads;

use crate::draft::{Entry, entries};

pub const ALL: &[Entry] = entries![
    adamw,
    atax,
    bfs,
    bitonic_sort,
    box_blur,
    causal_softmax,
    conv_i8,
    embedding_bag,
    encoder,
    expert_matmul,
    fdtd,
    fft,
    fir,
    gelu,
    gemm,
    hash_lookup,
    hotspot,
    kmeans,
    layer_norm,
    lower_bound,
    matmul_f16,
    median,
    needleman_wunsch,
    neighbours,
    paged_scores,
    pathfinder,
    rgb_to_yuv,
    split_heads,
];
