use super::*;
use crate::fuse::Unit;
use crate::interp::{self, Arg, Launch, Stop};
use crate::ir::{Axis, ParamId, contains};
use crate::layout::{report, size_of};
use crate::opt::tests::behaviour;
use crate::target::Target;
use crate::testing::fixture::{kernel, launch, seeds};
use crate::testing::kernels::{ELEMENTS, each, random_each_body};
use crate::testing::{Case, Options, Rng, generate, nests};
use crate::text::print;

const ID: u64 = 77;

/// `output[t] = input[t / n]`.
const GATHER: &str =
    "%0 u32 = thread_id x  %1 u32 = arg p2 0  %2 bool = ne %1 0u32  check %2 msg0()
    %3 u32 = div %0 %1  %4 u32 = len p0  %5 bool = lt %3 %4  check %5 msg1(%3)
    %6 u32 = load m0 u32[%3]  store m1 u32[%0] %6";

fn has_checks(kernel: &Kernel) -> bool {
    contains(&kernel.body, |stmt| matches!(stmt, StmtKind::Check(..)))
}

/// The variant that a launch would run.
fn generic_for(case: &Case) -> Verified {
    let Optimized { checked, unchecked } = optimize(case.kernel.clone());
    let unchecked = unchecked.filter(|(precondition, _)| case.meets(precondition));
    unchecked.map_or(checked, |(_, kernel)| kernel)
}

fn gather(input: &[u32], n: u32) -> (Case, Verified) {
    let case = Case {
        kernel: kernel(GATHER),
        launch: launch(input, n),
    };
    let generic = generic_for(&case);
    let specialized = specialize(Some(case.kernel.clone()), &generic, &case.inputs());
    (case, specialized)
}

#[test]
fn known_inputs_fold_checks_and_divisions() {
    let text = print(&gather(&[5, 6], 2).1);
    for gone in ["= arg", "= len", "= div", "check"] {
        assert!(!text.contains(gone), "{text}");
    }
}

#[test]
fn a_check_that_fails_stays_with_its_message() {
    for (input, n) in [(&[5][..], 2), (&[5, 6], 0)] {
        let (case, specialized) = gather(input, n);
        let expected = behaviour(&case.kernel, &case.launch);
        assert!(has_checks(&specialized));
        assert_eq!(behaviour(&specialized, &case.launch), expected);
    }
}

#[test]
fn an_unknown_argument_brings_no_check_back() {
    let body = "%0 u32 = arg p2 0  %1 u32 = len p0  %2 bool = lt %0 %1  check %2 msg1(%0)
        %3 u32 = load m0 u32[%0]  %4 u32 = thread_id x  store m1 u32[%4] %3";
    let case = Case {
        kernel: kernel(body),
        launch: launch(&[5, 6], 1),
    };
    let generic = generic_for(&case);
    let mut known = case.inputs();
    known.remove(&Input::Arg(ParamId::new(2), 0));
    let specialized = specialize(Some(case.kernel), &generic, &known);
    assert!(!has_checks(&generic) && !has_checks(&specialized));
    assert!(print(&specialized).contains("= arg"));
}

/// All of a launch's inputs, or half the time some of them. Views are aligned, and the grid is whole.
fn some_inputs(case: &Case, rng: &mut Rng) -> KnownInputs {
    let mut known = case.inputs();
    let params = &case.kernel.signature.params;
    let buffers = params.values().filter(|it| it.kind.access().is_some());
    known.extend((0..buffers.count() as u32).map(|binding| (Input::ViewOffset(binding), 0)));
    known.extend(Axis::ALL.map(|axis| (Input::BlockBase(axis), 0)));
    if rng.one_in(2) {
        let is_shared =
            |input| matches!(input, Input::Len(param) if params[param].kind == ParamKind::Shared);
        known.retain(|input, _| is_shared(*input) || !rng.one_in(3));
    }
    known
}

/// Compares a specialised variant with the kernel as written: as source IR, and then lowered for
/// a GPU. Returns whether it has lost all the checks that the generic variant had.
fn compare(seed: u64, case: &Case, rng: &mut Rng) -> bool {
    let generic = generic_for(case);
    let known = some_inputs(case, rng);
    let written = (!rng.one_in(4)).then(|| case.kernel.clone());
    let specialized = specialize(written, &generic, &known);
    let context = || {
        format!(
            "seed {seed}, {:?}:\n{}",
            Vec::from_iter(known.iter()),
            print(&specialized)
        )
    };
    let expected = behaviour(&case.kernel, &case.launch);
    assert!(
        behaviour(&specialized, &case.launch) == expected,
        "{}",
        context()
    );

    let unit = Unit::specialized(&specialized, ID, &known, None, &Target::HOPPER);
    let mut launch = case.launch.clone();
    launch.grid[0] = launch.grid[0].div_ceil(unit.elements_per_thread());
    launch.step_limit *= 10;
    let outcome = interp::run(&unit.legalize().kernel, &mut launch);
    let word = |at: u32| launch.report.get(at as usize).copied().unwrap_or(0);
    match case.expected() {
        (args, Ok(_)) => {
            let is_same = outcome.is_ok() && launch.args == args && word(report::FAULTED) == 0;
            assert!(is_same, "{outcome:?}, {}", context());
        }
        (_, Err(Stop::Fault { .. })) => {
            let culprit = word(report::FAULT + report::RECORD_KERNEL);
            assert_eq!(u64::from(culprit), ID, "{outcome:?}, {}", context());
        }
        (_, Err(stop)) => panic!("seed {seed}: {stop}"),
    }
    has_checks(&generic) && !has_checks(&specialized)
}

#[test]
fn generated_kernels_keep_their_results_faults_and_prints() {
    for seed in 0..seeds() / 2 {
        compare(
            seed,
            &generate(seed, Options::default()),
            &mut Rng::new(seed),
        );
    }
}

/// The nests' buffers are just long enough, or one element short.
#[test]
fn loop_nests_fault_when_and_only_when_they_did() {
    let mut improved = 0;
    for seed in 0..seeds() / 2 {
        let rng = &mut Rng::new(seed);
        for case in nests(seed) {
            improved += u64::from(compare(seed, &case, rng));
        }
    }
    assert!(improved >= seeds() / 20, "{improved}");
}

#[test]
fn each_kernels_keep_their_results_at_every_length() {
    for seed in 0..seeds() / 2 {
        let rng = &mut Rng::new(seed);
        let element = rng.pick(&ELEMENTS);
        let body = random_each_body(rng, &each([element; 2], ""));
        let kernel = each([element; 2], &body);
        let size = size_of(&kernel.signature.params[ParamId::new(0)].ty) as u32;
        let len = rng.pick(&[1, 63, 64, 65, 128]);
        // No float is a NaN.
        let mut bytes = || Vec::from_iter((0..len * size).map(|_| rng.bits() as u8 & 0xbf));
        let args = vec![Arg::buffer(len, bytes()), Arg::buffer(len, bytes())];
        let launch = Launch::new([len.div_ceil(4), 1, 1], args);
        compare(seed, &Case { kernel, launch }, rng);
    }
}
