//! GPU kernels written inline in stable Rust.
