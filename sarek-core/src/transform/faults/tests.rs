use super::lower_faults;
use crate::analysis::divergent_barriers;
use crate::ids::Id;
use crate::interp::{self, Launch, Record, Stop};
use crate::ir::{MessageId, Op, StmtKind, walk};
use crate::layout::report;
use crate::opt::{optimize, simplify};
use crate::target::FaultMode;
use crate::testing::fixture;
use crate::testing::fixture::{kernel, launch, output, seeds, with_stray_barrier};
use crate::transform::run;
use crate::verify::Verified;

const ID: u64 = 0x1122_3344_5566_7788;
const MODES: [FaultMode; 2] = [FaultMode::Exit, FaultMode::ReachBarriers];

fn lower(kernel: &Verified, mode: FaultMode) -> Verified {
    run("faults", kernel.clone(), |kernel| {
        lower_faults(kernel, ID, mode)
    })
}

/// Runs a lowered kernel, which must end with nothing undefined.
fn finish(lowered: &Verified, mut launch: Launch, mode: FaultMode) -> Launch {
    launch.strict_barriers = mode == FaultMode::ReachBarriers;
    assert_eq!(
        interp::run(lowered, &mut launch),
        Ok(Vec::new()),
        "{mode:?}"
    );
    launch
        .report
        .resize(launch.report.len().max(report::LOG as usize), 0);
    launch
}

fn words(message: MessageId, args: &[u64]) -> Vec<u32> {
    let halves = |bits: u64| [bits as u32, (bits >> 32) as u32];
    let header = halves(ID).into_iter().chain([message.index() as u32]);
    header
        .chain(args.iter().copied().flat_map(halves))
        .collect()
}

fn record_words(record: &Record) -> Vec<u32> {
    words(record.message, &record.args)
}

fn assert_reported(launch: &Launch, record: &[u32]) {
    assert_ne!(launch.report[report::FAULTED as usize], 0);
    assert_eq!(
        launch.report[report::FAULT as usize..][..record.len()],
        *record
    );
}

#[test]
fn lowered_kernels_do_and_report_what_generated_ones_do() {
    for seed in 0..seeds() {
        let mut case = fixture::case(seed);
        let stray = with_stray_barrier(case.kernel.clone(), seed);
        if divergent_barriers(&stray).is_empty() {
            case.kernel = stray;
        }
        if seed % 2 == 0 {
            case.kernel = optimize(case.kernel).checked;
        }
        let (args, outcome) = case.expected();
        for mode in MODES {
            println!("seed {seed}, {mode:?}");
            let mut lowered = lower(&case.kernel, mode);
            let simplifies = seed % 4 < 2;
            if simplifies {
                lowered = run("simplify", lowered, simplify);
            }
            walk(&lowered.body, &mut |stmt| {
                assert!(!matches!(
                    stmt.kind,
                    StmtKind::Check(..) | StmtKind::Print(..)
                ));
            });
            let launch = finish(&lowered, case.launch.clone(), mode);
            match &outcome {
                Ok(printed) => {
                    let log: Vec<_> = printed.iter().flat_map(record_words).collect();
                    assert_eq!(launch.args, args);
                    assert_eq!(launch.report[..2], [0, log.len() as u32]);
                    assert_eq!(launch.report[report::LOG as usize..][..log.len()], log);
                }
                // Without an unused shuffle, another thread may be the first to fault.
                Err(Stop::Fault { .. })
                    if simplifies && crate::analysis::usage::has_subgroups(&case.kernel) =>
                {
                    assert_reported(&launch, &[]);
                }
                Err(Stop::Fault { fault, .. }) => assert_reported(&launch, &record_words(fault)),
                Err(stop) => panic!("{stop}"),
            }
        }
    }
}

/// Runs a kernel in which `%1` is false for thread 2 alone, and which must report `bad 7`.
#[track_caller]
fn faults(body: &str, input: &[u32]) -> [Vec<u32>; 2] {
    let kernel = kernel(&format!(
        "%0 u32 = thread_id x  %1 bool = ne %0 2u32  {body}"
    ));
    assert_eq!(divergent_barriers(&kernel), []);
    MODES.map(|mode| {
        let launch = finish(&lower(&kernel, mode), launch(input, 0), mode);
        assert_reported(&launch, &words(MessageId::new(1), &[7]));
        output(&launch)
    })
}

#[test]
fn a_faulted_thread_reaches_barriers_and_has_no_more_effects() {
    let body = "check %1 msg1(7u32)  barrier  store m1 u32[%0] 5u32  barrier";
    assert_eq!(faults(body, &[]), [[5, 5, 0, 5]; 2]);
}

#[test]
fn a_faulted_thread_follows_uniform_jumps_and_misses_divergent_ones() {
    let body = "check %1 msg1(7u32)  %2 bool = lt %0 1u32  %3 u32 = len p0  %4 bool = eq %3 0u32
        block '0 { barrier  if %2 { break '0 }  store m1 u32[%0] 5u32 }
        block '1 { if %4 { if %2 { break '1 }  break '1 }  barrier }
        barrier  if %2 { return }  %5 u32 = atomic add m1 u32[%0] 1u32";
    assert_eq!(faults(body, &[]), [[0, 6, 0, 6]; 2]);
}

#[test]
fn what_a_barrier_depends_on_is_safe_without_its_checks() {
    let waits = "%3 bool = eq %2 1u32  if %3 { barrier }  barrier";
    for unsafe_op in [
        "load m0 u32[%4]",
        "load m4 u32[%4]",
        "div 5u32 %5",
        "load m3 u32[%4]",
    ] {
        let body = format!(
            "%4 u32 = len p1  %5 u32 = len p0  %6 bool = lt %4 4u32  check %6 msg1(7u32)
            store m3 u32[%4] 1u32  %2 u32 = {unsafe_op}  {waits}"
        );
        assert_eq!(faults(&body, &[]), [[0; 4]; 2]);
    }
}

#[test]
fn loops_that_only_a_fault_would_end_do_end() {
    let bodies = [
        "loop '0 { barrier  check %1 msg1(7u32) }",
        "loop '0 finite { %2 u32 = get $0  %3 u32 = load m0 u32[0u32]  %4 bool = ge %2 %3
            if %4 { break '0 }  check %1 msg1(7u32)  barrier  %5 u32 = add %2 1u32  set $0 %5 }",
        "check %1 msg1(7u32)  loop '0 { }",
        "loop '0 { %2 u32 = get $0  %3 bool = eq %2 3u32  if %3 { break '0 }
            %4 u32 = add %2 1u32  set $0 %4  barrier  check false msg1(7u32) }",
        "check %1 msg1(7u32)
            loop '0 { %2 u32 = atomic_load m1 u32[0u32]  %3 bool = ne %2 0u32  if %3 { break '0 } }
            barrier",
        // Every thread dies in the loop, and the barrier depends on how it ends.
        "loop '0 { %2 u32 = len p0  %3 bool = eq %2 0u32  check %3 msg1(7u32)  if %3 { break '0 }
            set $2 true }  %4 bool = get $2  if %4 { barrier }",
    ];
    for body in bodies {
        assert_eq!(faults(body, &[u32::MAX]), [[0; 4]; 2], "{body}");
    }
}

#[test]
fn what_a_faulted_thread_never_gave_neither_hangs_others_nor_is_blamed() {
    let first = "%2 u32 = load m1 u32[%0]  %3 u32 = add %2 1u32  %4 u32 = shuffle index %3 2u32";
    let bodies = [
        format!("{first}  %5 bool = eq %4 1u32  check %5 msg0()"),
        // The count is 1 unless thread 2 has faulted.
        format!(
            "{first}  %5 u32 = sub %4 1u32  loop '0 finite {{ %6 u32 = get $0  %7 bool = ge %6 %5
                if %7 {{ break '0 }}  %8 u32 = add %6 1u32  set $0 %8  store m2 u32[%0] %8 }}"
        ),
        format!(
            "{first}  %5 u32 = uniform subgroup %3  %6 bool = eq %5 1u32
            if %6 {{ %7 bool = vote any %1 }}  %8 bool = vote all %1"
        ),
        format!(
            "{first}  %5 u32 = uniform block %3  %6 bool = eq %5 1u32  if %6 {{ barrier }}  barrier"
        ),
        "loop '0 { %2 u32 = load m1 u32[%0]  %3 bool = eq %2 %2  %4 bool = ne %1 %3
            %5 u64 = vote ballot %4  %6 bool = eq %5 99u64  if %6 { break '0 } }  barrier"
            .into(),
    ];
    for body in bodies {
        let body = format!("check %1 msg1(7u32)  {body}");
        assert_eq!(faults(&body, &[]), [[0; 4]; 2], "{body}");
    }
}

#[test]
fn an_earlier_launch_keeps_its_report_and_ends_a_spin() {
    let spin =
        kernel("%0 u32 = thread_id x  %1 bool = ne %0 0u32  check %1 msg0()  loop '0 { barrier }");
    for mode in MODES {
        let mut launch = launch(&[], 0);
        launch.report = vec![1, 0, 9, 9, 9];
        assert_reported(&finish(&lower(&spin, mode), launch, mode), &[9, 9, 9]);
    }
}

#[test]
fn a_long_loop_without_a_fault_runs_to_its_end() {
    let count = kernel(
        "%0 u32 = thread_id x  %1 u32 = arg p2 0
        loop '0 { %2 u32 = get $0  %3 bool = eq %2 %1  if %3 { break '0 }
            barrier  %4 u32 = add %2 1u32  set $0 %4  store m1 u32[%0] %4 }",
    );
    for mode in MODES {
        assert_eq!(
            output(&finish(&lower(&count, mode), launch(&[], 2500), mode)),
            [2500; 4]
        );
    }
}

#[test]
fn a_short_loop_makes_several_iterations_for_one_poll() {
    let remainders = |hint: &str| {
        let kernel = kernel(&format!(
            "loop '0 {hint} {{ %0 u32 = get $0  %1 u32 = load m1 u32[%0]  %2 bool = eq %1 0u32
                if %2 {{ break '0 }}  %3 u32 = rem %0 %1  set $0 %3 }}"
        ));
        let text = crate::text::print(&lower(&kernel, MODES[0]));
        assert_eq!(text.matches("atomic_load").count(), 1, "{text}");
        text.matches("= rem").count()
    };
    assert_eq!([remainders(""), remainders("unroll 1")], [4, 1]);
}

#[test]
fn only_loops_that_could_spin_poll() {
    let polls = |hint: &str, bound: &str, exit: &str, step: &str, rest: &str| {
        let kernel = kernel(&format!(
            "set $0 128u32  loop '0 {hint} {{ %0 u32 = get $0  %1 u32 = {bound}  %2 bool = {exit}
                if %2 {{ break '0 }}  %3 u32 = {step}  {rest}  set $0 %3 }}"
        ));
        let [exit, reach] = MODES.map(|mode| {
            let mut polls = false;
            walk(&lower(&kernel, mode).body, &mut |stmt| {
                polls |= matches!(stmt.kind, StmtKind::Let(_, Op::AtomicLoad(_)));
            });
            polls
        });
        assert_eq!(exit, reach);
        exit
    };
    let (arg, input, written) = ("arg p2 0", "load m0 u32[0u32]", "load m1 u32[0u32]");
    let waits = "barrier  %4 u32 = thread_id x  %5 bool = lt %4 %0  check %5 msg0()";
    let (below, up) = ("ge %0 %1", "add %0 1u32");
    assert!(!polls("", arg, "eq %0 %1", "mul %0 3u32", ""));
    assert!(!polls("finite", written, below, up, ""));
    assert!(!polls("", input, below, up, ""));
    assert!(!polls("", input, "le %0 %1", "sub %0 1u32", ""));
    assert!(!polls("", arg, "eq %0 0u32", "shr %0 1u32", waits));
    assert!(!polls("", arg, "ge %0 1000u32", up, waits));
    assert!(!polls("finite", arg, below, up, "barrier"));
    let uniform = "barrier  %4 bool = ne %0 7u32  check %4 msg0()";
    assert!(!polls("finite", arg, below, up, uniform));

    assert!(polls("", written, below, up, ""));
    assert!(polls("", "load m0 u32[%0]", below, up, ""));
    assert!(polls("", input, below, "add %0 2u32", ""));
    assert!(polls("", input, "gt %0 %1", up, ""));
    assert!(polls("", input, below, up, "set $0 0u32"));
    assert!(polls("finite", arg, below, up, waits));
    assert!(polls("", arg, "ge %0 2000u32", up, waits));
}

#[test]
fn checks_share_one_report_and_a_kernel_without_any_is_left_alone() {
    let checks =
        kernel("%0 bool = get $2  check %0 msg0()  check %0 msg1(1u32)  check %0 msg1(2u32)");
    let plain = kernel("store m1 u32[0u32] 1u32");
    for mode in MODES {
        let mut claims = 0;
        walk(&lower(&checks, mode).body, &mut |stmt| {
            claims += usize::from(matches!(stmt.kind, StmtKind::Let(_, Op::Atomic(..))));
        });
        assert_eq!(claims, 1);
        let lowered = lower(&plain, mode);
        assert_eq!(
            (&lowered.body, &lowered.memories),
            (&plain.body, &plain.memories)
        );
    }
}

#[test]
fn a_full_log_takes_whole_records_and_stops_counting() {
    let len = report::record_words(1);
    let lowered = lower(&kernel("print msg1(7u32)"), FaultMode::Exit);
    let mut nearly_full = launch(&[], 0);
    nearly_full.report = vec![0, report::LOG_WORDS - len];
    let report = finish(&lowered, nearly_full, FaultMode::Exit).report;
    assert_eq!(report[report::LOG_USED as usize], report::LOG_WORDS + len);
    assert_eq!(
        report[(report::WORDS - len) as usize..],
        words(MessageId::new(1), &[7])
    );
}

#[test]
fn matrices_share_one_vote_after_a_lone_check_and_need_none_after_a_uniform_one() {
    let votes = |culprit: &str| {
        let text = fixture::source(&format!(
            "%0 u32 = {culprit}  %1 bool = lt %0 7u32  check %1 msg1(%0)
            %2 u32 = matrix_fill c u32 16 16 16 1u32  %3 u32 = matrix_fill a u8 16 16 16 2u8
            %4 u32 = matrix_fill b u8 16 16 16 3u8
            %5 u32 = matrix_mul_add a u8 16 16 16 %3 %4 %2
            %6 u32 = len p1  %7 bool = ge %6 256u32  check %7 msg1(%6)
            matrix_store c u32 16 16 16 row_major m1 u32[0u32] 16u32 %5"
        ));
        let kernel = crate::verify::parse(&text.replace("block 4", "block 32")).unwrap();
        MODES.map(|mode| {
            let lowered = lower(&kernel, mode);
            let launch = finish(&lowered, launch(&[9], 0), mode);
            assert_ne!(launch.report[report::FAULTED as usize], 0);
            crate::text::print(&lowered).matches(" vote ").count()
        })
    };
    assert_eq!(votes("thread_id x"), [1; 2]);
    assert_eq!(votes("load m0 u32[0u32]"), [0; 2]);
    assert_eq!(votes("block_id x"), [0; 2]);
}

#[test]
fn a_block_needs_no_skeleton_unless_a_thread_may_fault_alone_before_a_barrier() {
    let has_skeleton = |culprit: &str, rest: &str| {
        let body =
            format!("barrier  %0 u32 = {culprit}  %1 bool = lt %0 2u32  check %1 msg0()  {rest}");
        let lowered = lower(&kernel(&body), FaultMode::ReachBarriers);
        finish(&lowered, launch(&[9], 0), FaultMode::ReachBarriers);
        crate::text::print(&lowered).contains("dead")
    };
    assert!(has_skeleton("thread_id x", "barrier"));
    assert!(has_skeleton("load m1 u32[0u32]", "barrier"));
    assert!(!has_skeleton("load m0 u32[0u32]", "barrier"));
    assert!(!has_skeleton("thread_id x", ""));
    // A loop that polls stops its whole block at once.
    let walk = "loop '0 { barrier  %2 u32 = get $0  %3 bool = eq %2 9u32  if %3 { break '0 }
        %4 u32 = load m0 u32[0u32]  set $0 %4 }";
    assert!(!has_skeleton("load m0 u32[0u32]", walk));
    assert!(has_skeleton("thread_id x", walk));
}

#[test]
fn a_fault_leaves_a_loop_through_the_loops_own_exit() {
    let body = "loop '0 finite { %2 u32 = get $0  %3 bool = gt %2 %0  if %3 { break '0 }
        check %1 msg1(7u32)  %4 u32 = add %2 1u32  set $0 %4 }  store m1 u32[%0] 5u32";
    assert_eq!(faults(body, &[]), [[5, 5, 0, 5]; 2]);
    let source = kernel(&format!(
        "%0 u32 = thread_id x  %1 bool = ne %0 2u32  {body}"
    ));
    walk(&lower(&source, FaultMode::Exit).body, &mut |stmt| {
        if let StmtKind::Loop(label, _, inner) = &stmt.kind {
            let leaves_further = |it: &StmtKind| it.is_jump() && *it != StmtKind::Break(*label);
            assert!(!crate::ir::contains(inner, leaves_further));
        }
    });
}
