//! Each workload's inputs, launches and right answer. Its kernels are in `kernels`.

mod black_scholes;
mod chain;
mod convolution;
mod copy;
mod dot;
mod histogram;
mod mandelbrot;
mod matmul;
mod nbody;
mod particles;
mod rows;
mod saxpy;
mod spmv;
mod stencil;
mod transpose;

use anyhow::Result;

use crate::measure::{Race, Row};
use crate::nvcc::Source;

pub struct Entry {
    pub name: &'static str,
    pub run: fn(&Race) -> Result<Row>,
    /// The workload's C++. The copy has none, since it calls the driver.
    pub source: Option<Source>,
}

/// An entry, from the function that runs and names the workload, and its C++ file.
macro_rules! entry {
    ($module:ident::$name:ident, $file:literal, fast_math: $fast_math:literal) => {
        Entry {
            name: stringify!($name),
            run: $module::$name,
            source: Some(Source {
                text: include_str!(concat!("../kernels/", $file)),
                fast_math: $fast_math,
            }),
        }
    };
    ($module:ident::$name:ident, $file:literal) => {
        entry!($module::$name, $file, fast_math: false)
    };
}

pub const ALL: &[Entry] = &[
    Entry {
        name: "copy",
        run: copy::copy,
        source: None,
    },
    entry!(saxpy::saxpy, "saxpy.cu"),
    entry!(chain::chain, "chain.cu"),
    entry!(dot::dot, "dot.cu"),
    entry!(transpose::transpose, "transpose.cu"),
    entry!(stencil::stencil, "stencil.cu"),
    entry!(convolution::convolution, "convolution.cu"),
    entry!(histogram::histogram, "histogram.cu"),
    entry!(matmul::matmul_naive, "matmul_naive.cu"),
    entry!(matmul::matmul_tiled, "matmul_tiled.cu"),
    entry!(rows::softmax, "softmax.cu"),
    entry!(rows::layer_norm, "layer_norm.cu"),
    entry!(spmv::spmv, "spmv.cu"),
    entry!(nbody::nbody, "nbody.cu", fast_math: true),
    entry!(black_scholes::black_scholes, "black_scholes.cu"),
    entry!(mandelbrot::mandelbrot, "mandelbrot.cu"),
    entry!(particles::particles_aos, "particles.cu"),
    entry!(particles::particles_soa, "particles.cu"),
];

/// How many elements rayon hands out at once, in a plain loop that the compiler can vectorise.
const CHUNK: usize = 4096;

/// What every workload uses.
mod prelude {
    pub use anyhow::Result;
    pub use rayon::prelude::*;
    pub use sarek::Grid;

    pub use crate::data::{after, close, draw, equal, quads, random};
    pub use crate::measure::{Race, Row};
    pub use crate::workload::{Work, Workload, converted, on_host, trial};
}
