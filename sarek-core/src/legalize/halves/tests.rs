use expect_test::{Expect, expect};

use super::*;
use crate::interp::{self, Arg, Launch};
use crate::ir::{Const, walk};
use crate::target::{CudaArch, Language, Probe, Target};
use crate::testing::{Options, Rng, fixture, generate, kernels};
use crate::verify::Verified;
use crate::{pipeline, text, transform};

fn cuda(major: u32, minor: u32) -> Target {
    Target::cuda(CudaArch::for_device(major, minor).unwrap())
}

/// The fixture's kernel, from a body whose values' numbers have gaps.
fn kernel(body: &str) -> Verified {
    let mut numbers = Vec::new();
    let mut renumber = |word: &str| {
        let Some(number) = word.strip_prefix('%') else {
            return word.to_owned();
        };
        let known = numbers.iter().position(|known| known == number);
        numbers.extend(known.is_none().then(|| number.to_owned()));
        format!("%{}", known.unwrap_or(numbers.len() - 1))
    };
    let words: Vec<_> = body.split_whitespace().map(&mut renumber).collect();
    fixture::kernel(&words.join(" "))
}

/// Runs `body`, which turns the input `%1` into the output `%99`, on each of `inputs`.
fn results(body: &str, pass: impl FnOnce(Kernel) -> Kernel, inputs: &[u32]) -> Vec<u32> {
    let body = format!(
        "loop '0 finite {{
          %0 u32 = get $0
          %1 u32 = load m0 u32[ %0 ]
          {body}
          store m1 u32[ %0 ] %99
          %100 u32 = add %0 1u32
          set $0 %100
          %101 bool = eq %100 {}u32
          if %101 {{ break '0 }}
        }}",
        inputs.len()
    );
    let kernel = transform::run("halves", kernel(&body), pass);
    let mut launch: Launch = fixture::launch(inputs, 0);
    launch.args[1] = Arg::buffer(inputs.len() as u32, vec![0; 4 * inputs.len()]);
    launch.step_limit = u64::MAX;
    interp::run(&kernel, &mut launch).unwrap();
    fixture::output(&launch)
}

#[test]
fn the_software_gives_the_defined_bits() {
    let mut rng = Rng::new(16);
    let mut inputs: Vec<u32> = (0..2000).map(|_| rng.bits() as u32).collect();
    // Every sign and exponent, with a tie at each position and its two neighbours.
    for top in 0..512u32 {
        let tie = top << 23 | 1 << (12 + top % 11);
        inputs.extend([top << 23, tie - 1, tie, tie + 1, top << 7, top << 7 | 1]);
    }
    for half in Half::ALL.iter().map(|half| half.name()) {
        for body in [
            format!("%2 f32 = unpack {half} low %1  %99 u32 = bitcast %2"),
            format!("%2 f32 = unpack {half} high %1  %99 u32 = bitcast %2"),
            format!("%2 f32 = bitcast %1  %3 f32 = neg %2  %99 u32 = pack {half} %2 %3"),
        ] {
            let lowered = results(&body, |k| conversions(k, &Target::HOST.floats), &inputs);
            assert!(lowered == results(&body, |k| k, &inputs), "{body}");
        }
    }
}

/// Whether each conversion in `body` has its NaNs repaired.
fn repairs(body: &str) -> Vec<bool> {
    let kernel = kernel(&format!(
        "%0 u32 = load m0 u32[0u32]  %1 f32 = bitcast %0 {body}"
    ));
    let (payloads, mut repairs) = (Payloads::of(&kernel), Vec::new());
    walk(&kernel.body, &mut |stmt| {
        if let StmtKind::Let(value, Op::Unpack(..) | Op::Pack(..)) = stmt.kind {
            repairs.push(payloads.matter_to(value));
        }
    });
    repairs
}

#[test]
fn only_a_nan_that_can_be_seen_is_repaired() {
    let unpack = "%2 f32 = unpack f16 low %0  %3 bool = lt %2 %1";
    for (rest, expected) in [
        (
            "%4 f32 = mul %2 %1  %5 u32 = pack f16 %4 0.0f32",
            [false, false],
        ),
        (
            "%4 f32 = select %3 %2 0.0f32  %5 f32 = sqrt %4  %6 u32 = pack f16 %5 %5",
            [false, false],
        ),
        (
            "%4 f32 = neg %2  %5 u32 = pack bf16 %4 0.0f32",
            [true, true],
        ),
        (
            "%4 u32 = bitcast %2  %5 f32 = add %2 %2  %6 u32 = pack f16 %5 0.0f32",
            [true, false],
        ),
        (
            "%4 f32 = add %2 %2  %5 f32 = select %3 %4 %1  %6 u32 = pack f16 %4 %5",
            [false, true],
        ),
    ] {
        assert_eq!(repairs(&format!("{unpack} {rest}")), expected, "{rest}");
    }
}

fn check_selection(body: &str, target: Target, expected: Expect) {
    let body = format!("%0 u32 = load m0 u32[0u32]  {body}  store m1 u32[0u32] %9");
    let mut kernel = select_arithmetic(kernel(&body).into_inner(), &target.floats);
    crate::opt::remove_dead_code(&mut kernel);
    expected.assert_eq(&operations(&kernel));
}

/// The names of the kernel's operations on halves and floats.
fn operations(kernel: &Kernel) -> String {
    let text = text::print(kernel);
    let names = text.lines().filter_map(|line| {
        let (result, op) = line.split_once(" = ")?;
        let is_name = |word: &&str| word.starts_with(char::is_alphabetic);
        let words: Vec<_> = op.split(' ').take_while(is_name).collect();
        let is_wanted = result.contains("f32") || ["pack", "pairwise"].contains(&words[0]);
        is_wanted.then(|| words.join(" "))
    });
    names.collect::<Vec<_>>().join(", ")
}

#[test]
fn arithmetic_between_conversions_is_native() {
    let body = |from: &str, op: &str, to: &str| {
        format!("%1 f32 = unpack {from} low %0  %2 f32 = {op}  %9 u32 = pack {to} %2 0.0f32")
    };
    let hopper = Target::HOPPER;
    check_selection(
        &body("f16", "mul %1 %1", "f16"),
        hopper,
        expect!["pairwise f16 mul"],
    );
    check_selection(
        &body("bf16", "sub 0.5f32 %1", "bf16"),
        hopper,
        expect!["pairwise bf16 sub"],
    );
    // The constant is no `f16`, the formats differ, there is no such instruction, or it is slow.
    check_selection(
        &body("f16", "add %1 0.1f32", "f16"),
        hopper,
        expect!["unpack f16 low, add, pack f16"],
    );
    check_selection(
        &body("bf16", "add %1 %1", "f16"),
        hopper,
        expect!["unpack bf16 low, add, pack f16"],
    );
    check_selection(
        &body("f16", "div %1 3.0f32", "f16"),
        hopper,
        expect!["unpack f16 low, div, pack f16"],
    );
    check_selection(
        &body("f16", "add %1 %1", "f16"),
        cuda(6, 1),
        expect!["unpack f16 low, add, pack f16"],
    );
}

/// A kernel that computes `x * y + x`, rounding twice, for the halves of one word of each. With
/// `are_alike` false, the high side subtracts.
fn neighbours(half: Half, are_alike: bool) -> Verified {
    let half = half.name();
    let mut body = "%0 u32 = load m0 u32[0u32]  %1 u32 = load m0 u32[1u32]".to_owned();
    for (n, shift, last) in [
        (1, 0, "add"),
        (2, 16, if are_alike { "add" } else { "sub" }),
    ] {
        body += &format!(
            " %{n}0 u32 = shr %0 {shift}u32  %{n}1 u32 = shr %1 {shift}u32
            %{n}2 f32 = unpack {half} low %{n}0  %{n}3 f32 = unpack {half} low %{n}1
            %{n}4 f32 = mul %{n}2 %{n}3  %{n}5 u32 = pack {half} %{n}4 0.0f32
            %{n}6 f32 = unpack {half} low %{n}5
            %{n}7 f32 = {last} %{n}6 %{n}2  %{n}8 u32 = pack {half} %{n}7 0.0f32"
        );
    }
    kernel(&format!(
        "{body} %30 u32 = shl %28 16u32  %31 u32 = or %30 %18  store m1 u32[0u32] %31"
    ))
}

#[test]
fn like_neighbours_are_paired() {
    let lowered = |half, are_alike, target: Target| {
        operations(&pipeline::lower(&neighbours(half, are_alike), &target).kernel)
    };
    expect!["pairwise f16 mul, pairwise f16 add"].assert_eq(&lowered(
        Half::F16,
        true,
        Target::HOPPER,
    ));
    expect!["pairwise bf16 mul, pairwise bf16 add"].assert_eq(&lowered(
        Half::Bf16,
        true,
        cuda(8, 0),
    ));
    expect!["pairwise f16 mul, pairwise f16 add, pairwise f16 mul, pairwise f16 sub"]
        .assert_eq(&lowered(Half::F16, false, Target::HOPPER));
    expect!["unpack f16 low, unpack f16 low, mul, pack f16, unpack f16 low, add, unpack f16 high, unpack f16 high, mul, pack f16, unpack f16 low, add, pack f16"].assert_eq(&lowered(Half::F16, true, Target::VULKAN));
}

#[test]
fn pairs_compute_what_their_sides_did() {
    let mut rng = Rng::new(2);
    for (&half, are_alike) in Half::ALL.iter().flat_map(|it| [(it, true), (it, false)]) {
        let kernel = neighbours(half, are_alike);
        for target in [Target::HOPPER, cuda(5, 0)] {
            let lowered = pipeline::lower(&kernel, &target).kernel;
            for _ in 0..200 {
                let inputs = [rng.bits() as u32, rng.bits() as u32];
                let [got, expected] = [&lowered, &kernel].map(|kernel| {
                    let mut launch = fixture::launch(&inputs, 0);
                    interp::run(kernel, &mut launch).unwrap();
                    let word = Const::from(fixture::output(&launch)[0]);
                    let sides = Side::ALL
                        .iter()
                        .map(|side| half.unpack(*side, word).float());
                    format!("{:?}", sides.collect::<Vec<_>>())
                });
                assert_eq!(got, expected, "{inputs:x?}");
            }
        }
    }
}

/// Each thread adds to, stores, exchanges and loads `u16`s of the output.
fn atomics(half: Half) -> Verified {
    kernel(&format!(
        "%0 u32 = thread_id x  %1 u32 = and %0 1u32  %2 u32 = add %0 4u32  %3 u32 = add %1 2u32
        %4 u16 = atomic {}_add m1 u16[ %1 ] 15872u16
        atomic_store m1 u16[ %2 ] %4
        %5 u16 = compare_exchange m1 u16[ %3 ] 0u16 %4
        %6 u16 = atomic_load m1 u16[ %3 ]
        %7 u16 = compare_exchange m1 u16[ %3 ] %6 %4",
        half.name()
    ))
}

#[test]
fn atomics_agree_on_every_target() {
    for &half in Half::ALL {
        let kernel = atomics(half);
        let output = |kernel: &Verified| {
            let mut launch = fixture::launch(&[], 0);
            interp::run(kernel, &mut launch).unwrap();
            fixture::output(&launch)
        };
        for target in [
            Target::HOST,
            Target::VULKAN,
            cuda(5, 0),
            cuda(7, 0),
            cuda(9, 0),
        ] {
            let lowered = pipeline::lower(&kernel, &target);
            assert_eq!(output(&lowered.kernel), output(&kernel), "{target:?}");
            if let Language::Ptx(_) = target.language {
                let ptx = lowered.ptx();
                assert_eq!(
                    ptx.contains("noftz"),
                    target.memory.half_adds.contains(&half)
                );
                assert_assembles(&ptx);
            }
        }
    }
}

fn assert_assembles(ptx: &str) {
    let arguments = ["-arch=sm_90", "-O0", "-o", "/dev/null", "-"];
    kernels::judge("ptxas", &arguments, ptx.as_bytes(), ptx);
}

#[test]
fn each_architecture_gets_only_its_own_instructions() {
    let dot = kernel(
        "%0 u32 = load m0 u32[0u32]  %1 u32 = dot %0 %0 1u32  %2 i32 = bitcast %1
        %3 i32 = dot %2 -7i32 %2  %4 u32 = bitcast %3  store m1 u32[0u32] %4",
    );
    let kernels = [
        neighbours(Half::F16, true),
        neighbours(Half::Bf16, false),
        dot,
    ];
    let instructions = ["mul.rn.f16x2", "fma.rn.bf16x2", "dp4a.s32.s32"];
    for (major, minor, has) in [
        (5, 0, [false, false, false]),
        (5, 3, [true, false, false]),
        (6, 1, [false, false, true]),
        (8, 0, [true, true, true]),
        (9, 0, [true, true, true]),
    ] {
        let target = cuda(major, minor);
        for ((kernel, instruction), has) in kernels.iter().zip(instructions).zip(has) {
            let ptx = pipeline::lower(kernel, &target).ptx();
            assert_eq!(ptx.contains(instruction), has, "{ptx}");
            assert_eq!(target.runs_embedded(kernel), !has, "{ptx}");
            assert_assembles(&ptx);
        }
    }
}

#[test]
fn generated_kernels_keep_their_results() {
    let options = Options {
        faults: false,
        prints: false,
        ..Options::default()
    };
    let passes = |kernel| {
        let floats = Target::HOPPER.floats;
        let kernel = conversions(select_arithmetic(kernel, &floats), &floats);
        pair(crate::opt::simplify(kernel))
    };
    let mut paired = 0;
    for seed in 0..fixture::seeds() {
        let case = generate(seed, options);
        let kernel = transform::run("halves", case.kernel.clone(), passes);
        paired += usize::from(operations(&kernel).contains("pairwise"));
        let mut launch = case.launch.clone();
        interp::run(&kernel, &mut launch).unwrap();
        assert!(launch.args == case.expected().0, "seed {seed}");
    }
    assert!(paired > 10, "{paired}");
}

#[test]
fn the_probe_finds_conversions_that_truncate_or_flush() {
    let probe = Probe::new(false);
    let support = |rule: &dyn Fn(&mut Builder, Op) -> Option<Op>| {
        let faulty = |kernel| rewrite::ops(kernel, |b, ty, op| rule(b, op).map(|op| b.op(ty, op)));
        let kernel = transform::run("driver", probe.kernel(), faulty);
        let input = probe.input();
        let mut launch = Launch::new([1; 3], vec![Arg::buffer(input.len() as u32 / 8, input)]);
        interp::run(&kernel, &mut launch).unwrap();
        probe.read(launch.args[0].bytes()).unwrap().floats.f16
    };
    let truncates = |b: &mut Builder, op| {
        let Op::Pack(half, low, high) = op else {
            return None;
        };
        let bits = b.bitcast(low, Scalar::U32);
        let bits = b.and(bits, !0x1fffu32);
        Some(Op::Pack(half, b.bitcast(bits, Scalar::F32), high))
    };
    let flushes = |b: &mut Builder, op| {
        let Op::Unpack(half, side, word) = op else {
            return None;
        };
        let (exponent, sign) = (b.and(word, 0x7c00u32), b.and(word, 0x8000u32));
        let is_subnormal = b.equal(exponent, 0u32);
        Some(Op::Unpack(half, side, b.select(is_subnormal, sign, word)))
    };
    assert_eq!(support(&truncates), HalfSupport::Widens);
    assert_eq!(support(&flushes), HalfSupport::Absent);
}
