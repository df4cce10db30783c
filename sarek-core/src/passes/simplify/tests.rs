use crate::interp::{self, Stop};
use crate::passes::optimize;
use crate::testing::{Options, fixture::seeds, generate};

#[test]
fn optimizing_keeps_what_generated_kernels_do() {
    let said = |outcome: Result<interp::Printed, Stop>| {
        let line = |record: &interp::Record| format!("{}: {}", record.location, record.text);
        match outcome {
            Ok(printed) => printed.iter().map(line).collect::<Vec<_>>(),
            Err(Stop::Fault { fault, printed }) => {
                printed.iter().chain([&fault]).map(line).collect()
            }
            Err(stop) => panic!("{stop}"),
        }
    };
    for seed in 0..seeds() {
        let mut case = generate(seed, Options::default());
        let (args, outcome) = case.expected();
        case.kernel = optimize(case.kernel);
        let (optimized_args, optimized_outcome) = case.expected();
        assert_eq!(said(optimized_outcome), said(outcome), "seed {seed}");
        assert_eq!(optimized_args, args, "seed {seed}");
    }
}
