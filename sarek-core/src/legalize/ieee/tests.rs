//! Runs corrected kernels in the interpreter, on a model of a driver with the faults that they
//! correct.

use super::*;
use crate::interp::{self, Arg, Launch, Stop};
use crate::ir::{BinaryOp, Const};
use crate::legalize::with_loop_check;
use crate::pipeline;
use crate::target::{Probe, Target, WidthFaults};
use crate::testing::{Options, Rng, Sweep, generate};
use crate::text;
use crate::transform;
use crate::verify::{self, Verified};

const FLUSHES: WidthFaults = WidthFaults {
    flushes_add: true,
    flushes_mul: true,
    flushes_fma: true,
    flushes_compare: true,
    flushes_cast: true,
    splits_fma: false,
    rewrites: false,
    ignores_nan: false,
};

/// The same faults in both widths. No cast gives a subnormal `f64`.
fn both(f32: WidthFaults) -> FloatFaults {
    let f64 = WidthFaults {
        flushes_cast: false,
        ..f32
    };
    FloatFaults { f32, f64 }
}

/// Drivers like lavapipe, NVIDIA's, RADV on a GCN chip, and one with every fault.
fn drivers() -> [FloatFaults; 4] {
    let none = WidthFaults::default();
    [
        FLUSHES,
        WidthFaults {
            flushes_fma: true,
            ..none
        },
        WidthFaults {
            splits_fma: true,
            ..none
        },
        WidthFaults {
            splits_fma: true,
            rewrites: true,
            ignores_nan: true,
            ..FLUSHES
        },
    ]
    .map(both)
}

fn flush_if(b: &mut Builder, flushes: bool, a: Operand) -> Operand {
    if !flushes {
        return a;
    }
    let f = Encoding::of(b.ty(a));
    let bits = b.bitcast(a, f.uint);
    let (exponent, sign) = (b.and(bits, f.int(f.infinity)), b.and(bits, f.int(f.sign)));
    let is_tiny = b.equal(exponent, f.int(0));
    let bits = b.select(is_tiny, sign, bits);
    b.bitcast(bits, f.float)
}

/// `kernel` as a driver with these faults runs it.
pub(in crate::legalize) fn on_driver(kernel: Verified, faults: FloatFaults) -> Verified {
    let rule = |b: &mut Builder, ty: Scalar, mut op: Op| {
        let own = faults.of(ty);
        let flushes = match op {
            Op::Binary(BinaryOp::Add, x, y) if own.rewrites && y == Const::zero(ty).into() => {
                return Some(x);
            }
            Op::Compare(order, x, y) if x == y && faults.of(b.ty(x)).ignores_nan => {
                return Some(matches!(order, CompareOp::Eq | CompareOp::Le | CompareOp::Ge).into());
            }
            Op::Binary(BinaryOp::Add | BinaryOp::Sub, ..) => own.flushes_add,
            Op::Binary(BinaryOp::Mul, ..) => own.flushes_mul,
            Op::Fma(..) => own.flushes_fma,
            Op::Compare(_, x, _) => faults.of(b.ty(x)).flushes_compare,
            Op::Cast(x) => own.flushes_cast && b.ty(x).is_float(),
            _ => return None,
        };
        op.for_each_operand_mut(|a| *a = flush_if(b, flushes, *a));
        let result = match op {
            Op::Fma(x, y, z, _) if own.splits_fma => {
                let product = b.mul(x, y);
                b.add(product, z)
            }
            _ => b.op(ty, op),
        };
        Some(flush_if(b, flushes && ty.is_float(), result))
    };
    transform::run("a faulty driver", kernel, |kernel| {
        rewrite::ops(kernel, rule)
    })
}

/// The arguments after `source` is compiled for a driver with `corrected`, and run on one with
/// `actual`.
fn run(
    source: &Verified,
    launch: &Launch,
    corrected: FloatFaults,
    actual: FloatFaults,
) -> Result<Vec<Arg>, Stop> {
    let mut target = Target::VULKAN;
    target.driver.floats = corrected;
    let lowered = pipeline::lower(source, &target).kernel;
    let mut launch = launch.clone();
    interp::run(&on_driver(lowered, actual), &mut launch)?;
    Ok(launch.args)
}

#[test]
fn the_probe_finds_each_drivers_faults() {
    let (probe, none) = (Probe::new(true), FloatFaults::default());
    let input = probe.input();
    let launch = Launch::new([1; 3], vec![Arg::buffer(input.len() as u32 / 8, input)]);
    for faults in drivers().into_iter().chain([none]) {
        let output = run(&probe.kernel(), &launch, none, faults).unwrap();
        let mut expected = Target::VULKAN;
        expected.driver.floats = faults;
        expected.driver.is_probed = true;
        assert_eq!(probe.read(output[0].bytes()), Ok(expected));
    }
}

#[test]
fn the_probe_accepts_only_a_loop_limit_that_the_check_detects() {
    let probe = Probe::new(false);
    let limit_after = |counts: [u32; 2]| {
        let mut output = probe.input();
        output.truncate(output.len() - 8);
        output.extend(counts.into_iter().flat_map(u32::to_le_bytes));
        probe.read(&output).map(|target| target.driver.loop_limit)
    };
    assert_eq!(limit_after([65_535, 1]), Ok(Some(65_535)));
    let error = limit_after([65_535, 65_535]).unwrap_err();
    assert!(error.contains("ends each loop after 65535"), "{error}");
}

#[test]
fn every_operation_is_right_on_each_driver_only_once_corrected() {
    for ty in [Scalar::F32, Scalar::F64] {
        let sweep = Sweep::new(ty, 50);
        for faults in drivers() {
            let wrong = |corrected| {
                let args = run(&sweep.case.kernel, &sweep.case.launch, corrected, faults).unwrap();
                sweep.mismatches(args[1].bytes())
            };
            assert_eq!(wrong(faults), [""; 0], "{faults:?}");
            assert_ne!(wrong(FloatFaults::default()), [""; 0], "{faults:?}");
        }
    }
}

#[test]
fn generated_kernels_keep_their_meaning_on_each_driver() {
    let options = Options {
        faults: false,
        prints: false,
        ..Options::default()
    };
    for (seed, faults) in (0..32).zip(drivers().into_iter().cycle()) {
        let case = generate(seed, options);
        let checked = with_loop_check(&case.kernel);
        let args = run(&checked, &case.launch, faults, faults).unwrap();
        assert!(args == case.expected().0, "seed {seed}");
    }
}

/// A kernel in which block `i` replaces `z[i]` with `x[i].mul_add(y[i], z[i])`, and its launch.
fn fma_case(triples: &[[f32; 3]]) -> (Verified, Launch) {
    let source = r#"kernel "k" block 1 1 1
        param "x" slice read f32  param "y" slice read f32  param "z" slice write f32
        memory "x" buffer p0 0  memory "y" buffer p1 0  memory "z" buffer p2 0
        spans "k.rs" 1 body {
          %0 u32 = block_id x  %1 f32 = load m0 f32[%0]  %2 f32 = load m1 f32[%0]
          %3 f32 = load m2 f32[%0]  %4 f32 = fma %1 %2 %3  store m2 f32[%0] %4 }"#;
    let len = triples.len() as u32;
    let column = |at: usize| {
        Arg::buffer(
            len,
            triples.iter().flat_map(|t| t[at].to_le_bytes()).collect(),
        )
    };
    (
        verify::parse(source).unwrap(),
        Launch::new([len, 1, 1], (0..3).map(column).collect()),
    )
}

#[test]
fn fma_is_right_on_both_sides_of_the_guards_bounds() {
    let mut rng = Rng::new(3);
    let mut number =
        |exponent: usize| f32::from_bits(rng.bits() as u32 & 0x807f_ffff | (exponent as u32) << 23);
    let mut triples = Vec::new();
    for (x, y) in (0..130).flat_map(|x| (0..130).step_by(9).map(move |y| (x, y))) {
        let (x, y, z) = (number(x), number(y), number((x + y) % 60));
        triples.extend([[x, y, z], [x, y, -x * y]]);
    }
    let (kernel, launch) = fma_case(&triples);
    let expected = triples
        .iter()
        .flat_map(|[x, y, z]| x.mul_add(*y, *z).to_le_bytes());
    let expected: Vec<_> = expected.collect();
    for faults in drivers() {
        let args = run(&kernel, &launch, faults, faults).unwrap();
        assert!(args[2].bytes() == expected, "{faults:?}");
    }
}

#[test]
fn only_tiny_operands_take_the_software_path() {
    let is_quick = |triple| {
        let (kernel, mut launch) = fma_case(&[triple]);
        launch.step_limit = 100;
        run(&kernel, &launch, both(FLUSHES), FloatFaults::default()).is_ok()
    };
    assert!(
        is_quick([1.5, -2.0, 0.1]) && is_quick([0.0, 3.0, 0.0]) && is_quick([1e-20, 1e9, 1e-25])
    );
    assert!(!is_quick([1e-40, 1.0, 0.0]) && !is_quick([1e-20, 1e-20, 0.0]));
}

#[test]
fn fast_math_and_an_fma_that_may_flush_are_left_alone() {
    let mut kernel = fma_case(&[]).0.into_inner();
    assert!(both(FLUSHES).affect(&kernel));
    let relaxed = text::print(&fma_case(&[]).0).replace("= fma ", "= fma_may_flush ");
    assert!(!both(FLUSHES).affect(&verify::parse(&relaxed).unwrap()));
    kernel.fast_math = true;
    assert!(!both(FLUSHES).affect(&kernel));
}
