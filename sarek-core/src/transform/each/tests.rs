use super::{coarsen_each, elements_per_thread};
use crate::interp::{self, Arg, Launch, Stop};
use crate::ir::{Scalar, StmtKind, contains};
use crate::layout::size_of;
use crate::opt::optimize;
use crate::pipeline;
use crate::target::Target;
use crate::testing::Rng;
use crate::testing::fixture::seeds;
use crate::testing::kernels::{ELEMENTS, each, random_each_body};
use crate::transform::run;

#[test]
fn coarsening_keeps_what_generated_kernels_do_for_any_length_and_view() {
    for seed in 0..seeds() {
        let mut rng = Rng::new(seed);
        let elements = [(); 2].map(|()| rng.pick(&ELEMENTS));
        let body = random_each_body(&mut rng, &each(elements, ""));
        let source = optimize(each(elements, &body)).checked;
        // Few generated bodies are long enough to get a second run of their own accord.
        let count = match elements_per_thread(&source) {
            count @ 2.. if seed % 4 == 0 => 2 * count,
            count => count,
        };
        let coarse = match seed % 2 {
            0 => run("coarsen", source.clone(), |kernel| {
                coarsen_each(kernel, count)
            }),
            _ => pipeline::lower(&source, &Target::HOPPER).kernel,
        };
        let sizes = source
            .signature
            .params
            .map(|param| size_of(&param.ty) as u32);
        for len in [1, 4 * count, 9 * count + 1] {
            let buffer = |size: &u32| {
                // No float is a NaN.
                let byte = |_| rng.bits() as u8 & 0xbf;
                Arg::buffer(len, (0..len * size).map(byte).collect())
            };
            let mut expected = Launch::new(
                [len.div_ceil(4), 1, 1],
                sizes.values().map(buffer).collect(),
            );
            let mut launch = expected.clone();
            launch.grid[0] = len.div_ceil(4 * count);
            launch.view_offsets = sizes
                .values()
                .map(|size| size * rng.pick(&[0, 0, 0, 1, 2]))
                .collect();
            let [wanted, got] =
                [(&source, &mut expected), (&coarse, &mut launch)].map(|(kernel, launch)| {
                    match interp::run(kernel, launch) {
                        Ok(_) => launch.report.first().is_some_and(|faulted| *faulted != 0),
                        Err(Stop::Fault { .. }) => true,
                        Err(stop) => panic!("seed {seed}: {stop}"),
                    }
                });
            assert_eq!(got, wanted, "seed {seed} faults");
            assert!(
                got || launch.args == expected.args,
                "seed {seed}, length {len}"
            );
        }
    }
}

const COPY: &str = "%8 u32 = load m0 u32[%5]  store m1 u32[%5] %8";

#[test]
fn accesses_are_wide_and_an_output_is_read_only_if_it_may_be_kept() {
    let ptx = |body: &str| {
        let kernel = each(["u32"; 2], body);
        pipeline::lower(&kernel, &Target::embedded(&kernel)[0]).ptx()
    };
    let copy = ptx(COPY);
    assert!(
        copy.contains("ld.global.nc.v4.u32") && copy.contains("st.global.v4.u32"),
        "{copy}"
    );
    assert!(!copy.contains("ld.global.v4"), "{copy}");
    let odd = "%8 u32 = load m0 u32[%5]  %9 bool = eq %8 1u32";
    let reads_output = |rest: &str| ptx(&format!("{odd} {rest}")).contains("ld.global.v4");
    assert!(!reads_output("check %9 msg0()  store m1 u32[%5] %8"));
    assert!(!reads_output(
        "if %9 { store m1 u32[%5] 7u32  return }  store m1 u32[%5] %8"
    ));
    assert!(reads_output("if %9 { store m1 u32[%5] %8 }"));
    assert!(reads_output("if %9 { return }  store m1 u32[%5] %8"));
}

#[test]
fn only_a_heavy_body_has_a_loop_for_the_last_block_and_unaligned_views() {
    let loops = |steps: u32| {
        let step = |at: u32| format!("%{} u32 = mul %{at} %{at}  ", at + 1);
        let steps: String = (8..8 + steps)
            .map(step)
            .chain([format!("store m1 u32[%5] %{}", 8 + steps)])
            .collect();
        let kernel = each(["u32"; 2], &format!("%8 u32 = load m0 u32[%5]  {steps}"));
        contains(&coarsen_each(kernel.into_inner(), 4).body, |stmt| {
            matches!(stmt, StmtKind::Loop(..))
        })
    };
    assert_eq!([loops(10), loops(100)], [false, true]);
}

#[test]
fn a_thread_gets_sixteen_bytes_of_its_smallest_element_unless_that_would_not_pay() {
    let count = |elements, body: &str| elements_per_thread(&each(elements, body));
    for ty in &Scalar::ALL[1..] {
        assert_eq!(count([ty.name(); 2], ""), 16 / ty.size());
    }
    assert_eq!(count(["[f32 4]"; 2], ""), 1);
    assert_eq!(count(["u8", "f64"], ""), 8);
    assert_eq!(count(["f32", "[f32 40]"], ""), 1);
    let counted = |trips: u32| {
        format!(
            "loop '0 {{ %8 u32 = get $0  %9 bool = ge %8 {trips}u32  if %9 {{ break '0 }}
            %10 u32 = add %8 1u32  set $0 %10 }}"
        )
    };
    assert_eq!(count(["u32"; 2], &counted(8)), 4);
    assert_eq!(count(["u32"; 2], &counted(500)), 1);
    assert_eq!(
        count(["u32"; 2], &format!("if %7 {{ {} }}", counted(500))),
        4
    );
    assert_eq!(count(["u32"; 2], "%8 u32 = grid_dim x"), 1);
    let long = |statements| count(["u32"; 2], &"set $0 0u32  ".repeat(statements));
    assert_eq!([200, 300, 500].map(long), [4, 8, 4]);
}
