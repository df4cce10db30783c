//! Checks the lowering passes in the interpreter, against host Rust and against unlowered kernels.

mod sloppy;

use expect_test::{Expect, expect};

use super::*;
use crate::interp::{self, Arg, Launch, Stop};
use crate::ir::{BinaryOp, Const, Kernel, Label, Scalar, Stmt, StmtKind, UnaryOp};
use crate::layout::report;
use crate::pipeline;
use crate::target::FloatAdd;
use crate::testing::{Options, Rng, Sweep, fixture, generate};
use crate::text;
use crate::transform;
use crate::verify::{self, Verified};
use sloppy::Driver;

type Pass = fn(Kernel) -> Kernel;

const PASSES: &[(&str, Pass)] = &[
    ("split_grid", inputs::split_grid),
    ("float_add", |k| {
        atomics::float_add(k, FloatAdd::Flushing, FloatAdd::Absent)
    }),
    ("select_arithmetic", |k| {
        halves::select_arithmetic(k, &Target::HOPPER.floats)
    }),
    ("conversions", |k| {
        halves::conversions(k, &Target::VULKAN.floats)
    }),
    ("pair", halves::pair),
    ("dot", ints::dot),
    ("arithmetic", widen::arithmetic),
    ("own_arrays", widen::own_arrays),
    ("exact_reciprocals", floats::exact_reciprocals),
    ("divide_and_sqrt", exact::divide_and_sqrt),
    ("divide", |k| crate::opt::divide::reduce(k, false)),
    ("wide_integers", routines::division::wide_integers),
    ("widen_f32", routines::casts::widen_f32),
    ("saturate_casts", floats::saturate_casts),
    ("wide_nan_casts", floats::wide_nan_casts),
    ("rounding", floats::rounding),
    ("min_max", floats::min_max),
    ("sign_bits", |k| {
        floats::sign_bits(k, &[UnaryOp::Neg], false)
    }),
    ("trailing_zeros", ints::trailing_zeros),
    ("bits_of_words", ints::bits_of_words),
    ("mul_high", ints::mul_high),
    ("signed_remainders", ints::signed_remainders),
    ("mask_shifts", ints::mask_shifts),
    ("bool casts", bools::casts),
    ("logic_only", bools::logic_only),
    ("cluster", crate::opt::cluster::branches),
    ("constant_factors", workarounds::constant_factors),
    ("float_casts", workarounds::float_casts),
    ("half_round_trips", workarounds::half_round_trips),
    ("negative_zeros", workarounds::negative_zeros),
    ("sign_masks", workarounds::sign_masks),
    ("integer_idioms", workarounds::integer_idioms),
    ("structure", exits::structure),
];

const GOOD_DRIVER: Driver = Driver {
    error: 2,
    fused: true,
};

fn for_vulkan(kernel: &Verified) -> Verified {
    pipeline::lower(kernel, &Target::VULKAN).kernel
}

fn outcome(kernel: &Verified, launch: &Launch) -> Launch {
    let mut launch = launch.clone();
    interp::run(kernel, &mut launch).unwrap();
    launch
}

#[test]
fn each_pass_keeps_the_meaning_of_generated_kernels() {
    let options = Options {
        faults: false,
        ..Options::default()
    };
    for seed in 0..40 {
        let case = generate(seed, options);
        let (expected, mut kernel) = (case.expected().0, case.kernel);
        for &(name, pass) in PASSES {
            kernel = transform::run(name, kernel, pass);
            let same = outcome(&kernel, &case.launch).args == expected;
            assert!(same, "`{name}` changes seed {seed}");
        }
    }
}

fn assert_only_short_breaks(body: &[Stmt], innermost: Option<Label>) {
    for stmt in body {
        let innermost = match stmt.kind {
            StmtKind::Break(label) => return assert_eq!(Some(label), innermost),
            StmtKind::Block(label, _) | StmtKind::Loop(label, ..) => Some(label),
            _ => innermost,
        };
        stmt.kind
            .bodies()
            .for_each(|body| assert_only_short_breaks(body, innermost));
    }
}

#[test]
fn whole_pipelines_keep_results_and_faults() {
    for seed in 100..220 {
        let mut case = fixture::case(seed);
        let (expected, ending) = case.expected();
        let vulkan = for_vulkan(&case.kernel);
        assert_only_short_breaks(&vulkan.body, None);
        let mut targets = vec![(sloppy::vulkan(vulkan, GOOD_DRIVER), true)];
        if case.launch.subgroup_size == 32 {
            targets.push((
                sloppy::ptx(pipeline::lower(&case.kernel, &Target::HOPPER).kernel),
                false,
            ));
        }
        for (kernel, strict) in targets {
            case.launch.strict_barriers = strict;
            let after = outcome(&kernel, &case.launch);
            let faulted = after
                .report
                .get(report::FAULTED as usize)
                .is_some_and(|&w| w != 0);
            assert_eq!(
                faulted,
                matches!(ending, Err(Stop::Fault { .. })),
                "seed {seed}"
            );
            assert!(faulted || after.args == expected, "seed {seed}");
        }
    }
}

#[test]
fn every_operation_survives_a_sloppy_target() {
    for ty in Scalar::ALL {
        let sweep = Sweep::new(ty, 100);
        let (source, launch) = (&sweep.case.kernel, &sweep.case.launch);
        let vulkan = sloppy::vulkan(for_vulkan(source), GOOD_DRIVER);
        for kernel in [
            sloppy::ptx(pipeline::lower(source, &Target::HOPPER).kernel),
            vulkan,
        ] {
            let after = outcome(&kernel, launch);
            let wrong = sweep.mismatches(after.args[1].bytes());
            assert!(wrong.is_empty(), "{wrong:#?}");
        }
    }
}

#[test]
fn the_sweep_notices_a_sloppy_target() {
    let sweep = Sweep::new(Scalar::F32, 0);
    let widened = transform::run("widen", sweep.case.kernel.clone(), widen::arithmetic);
    let after = outcome(&sloppy::vulkan(widened, GOOD_DRIVER), &sweep.case.launch);
    let wrong = sweep.mismatches(after.args[1].bytes()).concat();
    for op in ["Div", "Sqrt", "Floor", "Neg", "Cast"] {
        assert!(wrong.contains(op), "{op} passes unlowered");
    }
}

fn parse(tables: &str, body: &str) -> Verified {
    let source = format!(r#"kernel "k" block 1 1 1 {tables} spans "k.rs" 1 body {{ {body} }}"#);
    verify::parse(&source).unwrap()
}

fn buffer(ty: Scalar, values: impl IntoIterator<Item = u64>) -> Arg {
    let bytes = |bits: u64| bits.to_le_bytes().into_iter().take(ty.size() as usize);
    let bytes: Vec<u8> = values.into_iter().flat_map(bytes).collect();
    Arg::buffer(bytes.len() as u32 / ty.size(), bytes)
}

/// Applies `op`, which reads `%1` and `%2`, to each pair. Returns the results, and whether it took
/// few enough steps that the slow path was rare.
fn apply(
    pass: Pass,
    ty: Scalar,
    op: &str,
    pairs: &[(u64, u64)],
    driver: Driver,
) -> (Vec<Const>, bool) {
    let kernel = parse(
        &format!(
            r#"param "x" slice write {ty} param "y" slice read {ty}
            memory "x" buffer p0 0 memory "y" buffer p1 0"#
        ),
        &format!(
            "%0 u32 = block_id x  %1 {ty} = load m0 {ty}[%0]  %2 {ty} = load m1 {ty}[%0]
            %3 {ty} = {op}  store m0 {ty}[%0] %3"
        ),
    );
    let kernel = sloppy::vulkan(transform::run("exact", kernel, pass), driver);
    let args = [
        buffer(ty, pairs.iter().map(|p| p.0)),
        buffer(ty, pairs.iter().map(|p| p.1)),
    ];
    let mut launch = Launch::new([pairs.len() as u32, 1, 1], args.into());
    let after = outcome(&kernel, &launch);
    launch.step_limit = 90 * pairs.len() as u64;
    let fast = interp::run(&kernel, &mut launch).is_ok();
    let bits = |bytes: &[u8]| {
        bytes
            .iter()
            .rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
    };
    let results = after.args[0].bytes().chunks(ty.size() as usize);
    (
        results.map(|bytes| Const::new(ty, bits(bytes))).collect(),
        fast,
    )
}

macro_rules! exact_tests {
    ($($name:ident: $float:ident, $bits:ident, $ty:ident;)*) => {$(
        #[test]
        fn $name() {
            let (ty, mut rng) = (Scalar::$ty, Rng::new(1));
            let float = |bits: u64| $float::from_bits(bits as $bits);
            let bits = |x: $float| Const::from(x).bits();
            let (one, fraction) = (bits(1.0), bits(2.0) - bits(1.0) - 1);
            let mut normal = || one + (rng.bits() & fraction) + (rng.bits() & 7) * (fraction + 1);
            let ordinary: Vec<_> = (0..200).map(|_| (normal(), normal())).collect();

            let mut pairs = ordinary.clone();
            for &(x, y) in &ordinary {
                let nudge = |x: $float, by: u64| bits(x) + by % 3 - 1;
                // Results next to a float, subnormal ties, and results at either end of the range.
                pairs.push((nudge(float(x) * float(y), x), y));
                pairs.push((nudge(float(x) * float(x), y), one + fraction));
                pairs.push((rng.bits() & 0xff, bits((1 << (x % 9)) as $float)));
                pairs.push((bits($float::MIN_POSITIVE * float(x)), y));
                pairs.push((nudge($float::MAX / float(y), x), bits(1.0 / float(y))));
                pairs.push((rng.bits(), rng.bits()));
                // Next to a power of two, and with remainders that are subnormal.
                pairs.push((nudge(1.0 / (1u64 << (x % 60)) as $float, y), nudge(1.0, x)));
                let small = $float::MIN_POSITIVE * (1 << (y % 30)) as $float;
                pairs.push((bits(small * float(x)), y));
            }
            for (error, fused) in [(0, true), (5, true), (-5, false), (3, false), (-200, true)] {
                let driver = Driver { error, fused };
                let divide: fn($float, $float) -> $float = |x, y| x / y;
                for (op, host) in [("div %1 %2", divide), ("sqrt %1", |x, _| x.sqrt())] {
                    let both: Pass =
                        |kernel| exact::divide_and_sqrt(quotients::try_quickly(kernel, false));
                    let passes = [exact::divide_and_sqrt, both];
                    let results = passes.map(|pass| apply(pass, ty, op, &pairs, driver).0);
                    for (&(x, y), &got) in pairs.iter().cycle().zip(results.iter().flatten()) {
                        let want = host(float(x), float(y));
                        let same = got == want.into() || (want.is_nan() && got.float().is_nan());
                        assert!(same, "{op} of {x:#x} and {y:#x} is {got:x?} under {driver:?}");
                    }
                    if fused && error.abs() <= 5 {
                        let (_, is_fast) = apply(exact::divide_and_sqrt, ty, op, &ordinary, driver);
                        assert!(is_fast, "{op} is slow: {driver:?}");
                    }
                }
            }
        }
    )*};
}

exact_tests! {
    f32_division_and_roots_are_exact_from_a_poor_estimate: f32, u32, F32;
    f64_division_and_roots_are_exact_from_a_poor_estimate: f64, u64, F64;
}

/// What the quick try leaves is not lowered here, so the driver gets it wrong.
#[test]
fn the_quick_try_settles_ordinary_quotients_and_roots_only_if_the_driver_fuses() {
    let mut rng = Rng::new(2);
    let mut normal = |sign| sign * (1.0 + rng.bits() as f64) / (1u64 << rng.below(64)) as f64;
    let numbers: Vec<_> = (0..500).map(|_| [normal(1.0), normal(-1.0)]).collect();
    let unprobed: Pass = |kernel| quotients::try_quickly(kernel, false);
    let probed: Pass = |kernel| quotients::try_quickly(kernel, true);
    for ty in [Scalar::F32, Scalar::F64] {
        let bits = |number: f64| Const::from(number).cast(ty).bits();
        let pairs: Vec<_> = numbers.iter().map(|[x, y]| (bits(*x), bits(*y))).collect();
        for (pass, fused) in [(unprobed, true), (unprobed, false), (probed, true)] {
            let driver = Driver { error: 2, fused };
            let [quotients, roots] =
                ["div %1 %2", "sqrt %1"].map(|op| apply(pass, ty, op, &pairs, driver).0);
            for (at, &(x, y)) in pairs.iter().enumerate() {
                let [x, y] = [x, y].map(|bits| Const::new(ty, bits));
                let is_right = [
                    Some(quotients[at]) == BinaryOp::Div.eval(x, y),
                    roots[at] == UnaryOp::Sqrt.eval(x),
                ];
                assert_eq!(is_right, [fused; 2], "{x:?} and {y:?}");
            }
        }
    }
}

#[test]
fn a_cast_that_a_small_minimum_follows_is_only_clamped() {
    let selections = |reader: &str| {
        let body = format!("%0 f32 = arg p0 0  %1 u32 = cast %0  %2 u32 = {reader}");
        let kernel = parse(r#"param "x" value f32"#, &body);
        let text = text::print(&transform::run("casts", kernel, floats::saturate_casts));
        text.matches("= select").count()
    };
    assert_eq!(selections("min %1 255u32"), 2);
    assert_eq!(selections("min %1 16777217u32"), 3);
    assert_eq!(selections("max %1 255u32"), 3);
}

#[test]
fn atomic_float_add_keeps_subnormals() {
    let kernel = parse(
        r#"param "sum" slice atomic f32  param "x" slice write f32
        memory "sum" buffer p0 0  memory "x" buffer p1 0"#,
        "%0 u32 = block_id x  %1 f32 = load m1 f32[%0]
        %2 f32 = atomic float_add m0 u32[0u32] %1  store m1 f32[%0] %2",
    );
    let addends = [1e-40f32, 0.0, 3e-39, -1e-45, 1.5, 1e-40];
    let floats = |all: &[f32]| buffer(Scalar::F32, all.iter().map(|x| x.to_bits().into()));
    let launch = Launch::new([6, 1, 1], vec![floats(&[0.0]), floats(&addends)]);
    let mut sum = 0.0;
    let before = addends.map(|x| {
        let old = sum;
        sum += x;
        old
    });
    for lowered in [
        pipeline::lower(&kernel, &Target::HOPPER).kernel,
        for_vulkan(&kernel),
    ] {
        let after = outcome(&sloppy::ptx(lowered), &launch);
        assert_eq!(after.args, [floats(&[sum]), floats(&before)]);
    }
}

#[test]
fn a_split_grid_and_a_view_offset_move_the_index() {
    let kernel = parse(
        r#"param "out" slice write u16  memory "out" buffer p0 0"#,
        "%0 u32 = block_id x  %1 u64 = cast %0  store m0 u16[%1] %0",
    );
    let mut launch = Launch::new([4, 1, 1], vec![buffer(Scalar::U16, [9; 8])]);
    (launch.block_base, launch.view_offsets) = ([2, 0, 0], vec![6]);
    let after = outcome(&for_vulkan(&kernel), &launch);
    assert_eq!(after.args, [buffer(Scalar::U16, [9, 9, 9, 9, 9, 2, 3, 9])]);
}

fn check(pass: Pass, body: &str, expected: Expect) {
    let tables = r#"param "x" value f32  param "n" value u32  local u32"#;
    let text = text::print(&transform::run("the pass", parse(tables, body), pass));
    expected.assert_eq(&text[text.find("body {").unwrap()..]);
}

#[test]
fn only_a_power_of_two_with_a_normal_reciprocal_becomes_a_multiplication() {
    let body = "%0 f32 = arg p0 0  %1 f32 = div %0 -8.0f32  %2 f32 = div %0 3.0f32
        %3 f32 = div %0 1.7014118e38f32  %4 f32 = div %0 0.0f32";
    check(
        floats::exact_reciprocals,
        body,
        expect![[r#"
        body {
          %0 f32 = arg p0 0
          %5 f32 = mul %0 -0.125f32
          %2 f32 = div %0 3.0f32
          %3 f32 = div %0 1.7014118e38f32
          %4 f32 = div %0 0.0f32
        }
    "#]],
    );
}

#[test]
fn early_exits_become_if_and_else() {
    let body = "%0 u32 = arg p1 0  block '0 {
        %1 bool = eq %0 1u32  if %1 { set $0 1u32  break '0 }
        %2 bool = eq %0 2u32  if %2 { break '0 }
        set $0 3u32 }";
    check(
        exits::structure,
        body,
        expect![[r#"
        body {
          %0 u32 = arg p1 0
          %1 bool = eq %0 1u32
          if %1 {
            set $0 1u32
          } else {
            %2 bool = eq %0 2u32
            if %2 {
            } else {
              set $0 3u32
            }
          }
        }
    "#]],
    );
}

#[test]
fn a_long_break_is_tested_outside_the_loop_that_it_leaves() {
    let body = "loop '0 { loop '1 {
        %0 u32 = get $0  %1 bool = eq %0 1u32  if %1 { break '0 }
        %2 bool = eq %0 2u32  if %2 { break '1 } } set $0 1u32 }";
    check(
        exits::structure,
        body,
        expect![[r#"
        body {
          set $1 false
          loop '0 {
            loop '1 {
              %0 u32 = get $0
              %1 bool = eq %0 1u32
              if %1 {
                set $1 true
                break '1
              }
              %2 bool = eq %0 2u32
              if %2 {
                break '1
              }
            }
            %3 bool = get $1
            if %3 {
              break '0
            }
            set $0 1u32
          }
        }
    "#]],
    );
}
