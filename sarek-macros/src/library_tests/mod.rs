//! Tests the library against std itself.
//!
//! A case is an expression in up to three integers. rustc compiles it as part of this crate, and
//! the front end lowers the same text for the interpreter. For each input, both must make the same
//! recorded calls in the same order, give the same value, and panic with the same message:
//!
//! ```text
//! cases!(inputs, |a: u32, b: usize| [traced(a).skip(b).last()])
//! a = 2, b = 1   =>   map 0, map 1, Some 0, = 1
//! ```
//!
//! A group of cases also fails if it leaves out a function of one of its files of the library.

#![allow(
    clippy::all,
    clippy::undocumented_unsafe_blocks,
    enum_intrinsics_non_enums,
    for_loops_over_fallibles,
    forgetting_copy_types,
    unused_mut,
    unused_must_use,
    unused_variables,
    reason = "the cases use awkward Rust on purpose"
)]

use std::cell::RefCell;

thread_local! {
    /// What the running case has printed on the host.
    static PRINTED: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// Takes the place of std's macro in the cases.
macro_rules! println {
    ($($format:tt)*) => {
        crate::library_tests::PRINTED.with_borrow_mut(|lines| lines.push(format!($($format)*)))
    };
}

/// A `Vec<Case>`, with a case for each expression.
macro_rules! cases {
    ($inputs:expr, |$a:ident: $A:ty, $b:ident: $B:ty| $list:tt) => {
        cases!($inputs, |$a: $A, $b: $B, _c: u64| $list)
    };
    ($inputs:expr, |$a:ident: $A:ty, $b:ident: $B:ty, $c:ident: $C:ty| [$($case:expr),* $(,)?]) => {{
        let inputs: std::rc::Rc<[[u64; 3]]> = $inputs.into();
        vec![$(crate::library_tests::harness::Case {
            params: [
                (stringify!($a), stringify!($A)),
                (stringify!($b), stringify!($B)),
                (stringify!($c), stringify!($C)),
            ],
            source: stringify!($case),
            host: |[a, b, c]| {
                let ($a, $b, $c) = (a as $A, b as $B, c as $C);
                Show::show(&$case)
            },
            inputs: inputs.clone(),
        }),*]
    }};
}

mod harness;
mod hashes;
mod inputs;
mod integers;
mod iterators;
mod layouts;
mod probes;
mod slices;
mod text;
mod traits;
mod values;
mod wrappers;

/// The groups of cases, each of which is one test.
#[derive(Clone, Copy, PartialEq)]
enum Group {
    Integers,
    Iterators,
    Slices,
    Values,
}

/// The group that must use every function of a file of the library. `None` for the floats and for
/// what std lacks, which `tests/conformance` tests on the devices.
fn group_of(file: &str) -> Option<Group> {
    let starts = |prefixes: &str| prefixes.split(' ').any(|prefix| file.starts_with(prefix));
    if starts("atomic block classes copy_async device float half math matrix shaped subgroup tile")
    {
        None
    } else if starts("ascii bytes char int saturating str wide wrapping") {
        Some(Group::Integers)
    } else if starts("iter range") {
        Some(Group::Iterators)
    } else if starts("array slice") {
        Some(Group::Slices)
    } else {
        Some(Group::Values)
    }
}

#[test]
fn every_function_and_constant_has_sound_types() {
    let (tcx, _) = harness::program_with("");
    let mut checked = 0;
    for (file, unit) in tcx.library_files() {
        for def in tcx.contents(unit) {
            let item = tcx.def(def);
            if !item.is_anonymous() {
                checked += usize::from(tcx.typeck(def).is_some());
            }
            assert_eq!(harness::errors(&tcx), "", "in `{}` of {file}.rs", item.name);
        }
    }
    assert!(checked > 400, "only {checked} bodies were found");
}
