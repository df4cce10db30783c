use super::{FaultMode, lower_faults};
use crate::ids::Id;
use crate::interp::{self, Launch, Record, Stop};
use crate::ir::{MessageId, StmtKind, walk};
use crate::layout::report;
use crate::passes::{optimize, run, simplify};
use crate::testing::fixture::{self, seeds};
use crate::testing::{Options, generate};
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
        let mut case = generate(seed, Options::default());
        if seed % 2 == 0 {
            case.kernel = optimize(case.kernel);
        }
        let (args, outcome) = case.expected();
        for mode in MODES {
            println!("seed {seed}, {mode:?}");
            let mut lowered = lower(&case.kernel, mode);
            if seed % 4 < 2 {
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
                Err(Stop::Fault { fault, .. }) => assert_reported(&launch, &record_words(fault)),
                Err(stop) => panic!("{stop}"),
            }
        }
    }
}
