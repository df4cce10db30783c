//! One suite for every device found. What a kernel computes is compared with what the same
//! function computes on the host.
#![allow(
    clippy::all,
    arithmetic_overflow,
    unused_assignments,
    unused_parens,
    reason = "the tests use awkward Rust on purpose"
)]

#[macro_use]
mod harness;

mod arrays;
mod blocks;
mod bounds;
mod calls;
mod captures;
mod cases;
#[path = "../common/child.rs"]
mod child;
mod coarsening;
mod collectives;
mod configured;
mod confirmed;
mod control;
mod copies;
mod data;
mod derefs;
#[path = "../common/devices.rs"]
mod devices;
mod dynamic;
mod each;
mod faults;
mod float8;
mod floats;
mod guards;
mod half_atomics;
mod half_floats;
mod halves;
mod huge_ranges;
mod idioms;
mod inference;
mod integers;
mod iterators;
mod long_kernels;
mod lookup;
mod loops;
mod macros;
mod marks;
mod math;
mod matrices;
mod names;
mod namespaces;
mod nested;
mod order;
mod parameter_forms;
mod parameters;
mod positions;
mod recursion;
mod reduced;
mod reexports;
mod references;
mod shadowing;
mod std_items;
mod subnormals;
mod text;
mod unmarked;
mod unrolling;
mod wide;
mod wide_integers;
