use super::{Optimized, divide, optimize, partly_checked, simplify, tune};
use crate::interp::{Arg, Launch, Printed, Record, Stop};
use crate::ir::{StmtKind, contains};
use crate::testing::fixture::{kernel, launch, seeds};
use crate::testing::{Case, Options, generate, iterators, nests};
use crate::text::print;
use crate::verify::Verified;

/// What a launch prints, then its fault or else its arguments.
pub(super) fn behaviour(
    kernel: &Verified,
    launch: &Launch,
) -> Result<(Vec<String>, Vec<Arg>), String> {
    let (kernel, launch) = (kernel.clone(), launch.clone());
    let lines = |printed: &Printed, fault: Option<&Record>| {
        let all = printed.iter().chain(fault);
        all.map(|record| format!("{}: {}", record.location, record.text))
            .collect()
    };
    match (Case { kernel, launch }).expected() {
        (args, Ok(printed)) => Ok((lines(&printed, None), args)),
        (_, Err(Stop::Fault { fault, printed })) => Ok((lines(&printed, Some(&fault)), Vec::new())),
        (_, Err(stop)) => Err(stop.to_string()),
    }
}

/// How often each optimisation applied.
#[derive(Debug, Default)]
struct Tally {
    met: usize,
    refused: usize,
    partly_checked: usize,
    unchecked: usize,
    versioned: usize,
    unrolled: usize,
}

/// Compares every form of a kernel with the original, on each of its launches.
fn compare(seed: u64, cases: &[Case], tally: &mut Tally) {
    let Some(Case { kernel, .. }) = cases.first() else {
        return;
    };
    let Optimized {
        checked: general,
        unchecked: proven,
    } = optimize(kernel.clone());
    let forms = |kernel: Verified| [crate::transform::run("tune", kernel.clone(), tune), kernel];
    let general = forms(general);
    let proven = proven.map(|(precondition, kernel)| (precondition, forms(kernel)));
    let loops = |kernel: &Verified| print(kernel).matches(" loop ").count();
    tally.versioned += usize::from(print(&general[1]).contains("unroll 1"));
    tally.unrolled += usize::from(loops(&general[0]) != loops(&general[1]));
    let mut partial = None;
    for case in cases {
        let chosen = proven
            .as_ref()
            .filter(|(precondition, _)| case.meets(precondition));
        tally.met += usize::from(chosen.is_some());
        tally.refused += usize::from(chosen.is_none() && proven.is_some());
        let is_check = |stmt: &StmtKind| matches!(stmt, StmtKind::Check(..));
        tally.unchecked +=
            usize::from(chosen.is_some_and(|(_, forms)| !contains(&forms[1].body, is_check)));
        // A variant for one launch serves any other that meets its precondition.
        if chosen.is_none() && proven.is_some() && partial.is_none() {
            let variant = partly_checked(kernel.clone(), &case.inputs());
            partial = variant.map(|(precondition, kernel)| (precondition, forms(kernel)));
        }
        let fallback = partial.iter().find(|variant| case.meets(&variant.0));
        tally.partly_checked += usize::from(fallback.is_some());
        let expected = behaviour(kernel, &case.launch);
        for form in general
            .iter()
            .chain(chosen.or(fallback).into_iter().flat_map(|(_, forms)| forms))
            .rev()
        {
            let actual = behaviour(form, &case.launch);
            assert!(
                actual == expected,
                "seed {seed}: {:?} in place of {:?}, from\n{}\nin place of\n{}",
                actual.map(|all| all.0),
                expected.map(|all| all.0),
                print(form),
                print(kernel),
            );
        }
    }
}

#[test]
fn every_form_does_what_generated_kernels_do() {
    let mut tally = Tally::default();
    for seed in 0..seeds() / 2 {
        compare(seed, &[generate(seed, Options::default())], &mut tally);
    }
    assert!(tally.met > 0 && tally.versioned > 0, "{tally:?}");
}

#[test]
fn loop_nests_fault_when_and_only_when_they_did() {
    let mut tally = Tally::default();
    for seed in 0..seeds() {
        compare(seed, &nests(seed), &mut tally);
    }
    let Tally {
        met: proven,
        refused,
        partly_checked,
        unchecked,
        versioned,
        unrolled,
    } = tally;
    let least = [
        proven,
        refused,
        partly_checked,
        unchecked,
        versioned,
        unrolled,
    ]
    .into_iter()
    .min();
    assert!(least >= Some(seeds() as usize / 20), "{tally:?}");
}

#[test]
fn loops_over_iterators_update_what_they_did() {
    let mut tally = Tally::default();
    for seed in 0..seeds() {
        let cases = iterators(seed);
        compare(seed, &cases, &mut tally);
        // The optimiser hides many loops from `tune`, by versioning them or removing their checks.
        let Some(Case { kernel, .. }) = cases.first() else {
            continue;
        };
        let lowered = crate::transform::run("tune", kernel.clone(), |kernel| {
            divide::reduce(tune(simplify(kernel)), seed % 2 == 0)
        });
        for Case { launch, .. } in &cases {
            assert_eq!(
                behaviour(&lowered, launch),
                behaviour(kernel, launch),
                "seed {seed}"
            );
        }
    }
    assert!(tally.unrolled >= seeds() as usize / 4, "{tally:?}");
}

#[test]
fn thousands_of_conditions_on_one_index_fit_on_the_stack() {
    let mut body = "%0 u32 = thread_id x  %1 u32 = arg p2 0  %2 u32 = len p0".to_owned();
    for at in (3..6000).step_by(3) {
        let [sum, test, fits] = [at, at + 1, at + 2];
        body += &format!(
            " %{sum} u32 = add %1 {at}u32  %{test} bool = eq %0 %{sum}  if %{test} {{ return }}
              %{fits} bool = lt %0 %2"
        );
    }
    let kernel = kernel(&format!("{body}  check %5 msg0()"));
    let launches = [3, 4].map(|len| launch(&[0; 4][..len], 9));
    let cases = launches.map(|launch| Case {
        kernel: kernel.clone(),
        launch,
    });
    compare(0, &cases, &mut Tally::default());
}
