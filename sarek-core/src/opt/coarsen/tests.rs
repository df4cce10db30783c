use super::*;
use crate::ids::Id;
use crate::interp::{self, Arg, Launch, Stop};
use crate::ir::ParamId;
use crate::opt::{optimize, substitute};
use crate::pipeline;
use crate::target::Target;
use crate::testing::fixture::seeds;
use crate::testing::{Case, Rng, generate, nests, rows};
use crate::transform::run;

const LARGE: GridClass = GridClass {
    max_lanes: 16,
    row_blocks: 1024,
};

/// What a launch leaves in its arguments, or `None` if it faults.
fn outcome(kernel: &Verified, mut launch: Launch) -> Option<Vec<Arg>> {
    match interp::run(kernel, &mut launch) {
        Ok(_) if launch.report.first().is_none_or(|faulted| *faulted == 0) => Some(launch.args),
        Ok(_) | Err(Stop::Fault { .. }) => None,
        Err(stop) => panic!("{}: {stop}", kernel.signature.name),
    }
}

/// The class of small launches with aligned views.
fn aligned(kernel: &Kernel, trailing_zeros: Vec<(Input, u32)>) -> LaunchClass {
    let params = kernel.signature.params.values();
    let buffers = params.filter(|it| it.kind.access().is_some()).count();
    LaunchClass {
        grid: LARGE,
        is_small: true,
        aligned_views: (0..buffers as u32).collect(),
        trailing_zeros,
    }
}

/// Runs a case under some random schemes, whatever they cost. Returns whether it can be coarsened.
fn compare(case: &Case, seed: u64) -> bool {
    let mut rng = Rng::new(seed);
    if let (_, Err(Stop::StepLimit(_))) = case.expected() {
        return false;
    }
    let expected = outcome(&case.kernel, case.launch.clone());
    let zeros = |(input, bits): (Input, u64)| (input, bits.trailing_zeros().min(4));
    let is_known = |(input, _): &(Input, u64)| !matches!(input, Input::GridDim(_));
    let mut inputs: Vec<_> = case
        .inputs()
        .into_iter()
        .filter(is_known)
        .map(zeros)
        .collect();
    inputs.retain(|_| !rng.one_in(4));
    let source = optimize(case.kernel.clone()).checked;
    let class = match rng.one_in(4) {
        true => LaunchClass::any(LARGE),
        false => aligned(&source, inputs),
    };
    let Some(template) = prepare(&source, &class) else {
        return false;
    };
    let schemes = schemes(&template.kernel, 16);
    for _ in 0..2 {
        let scheme = rng.pick(&schemes);
        let shapes = Shapes::of(&template, scheme, LARGE.row_blocks);
        cost::relative_time(&shapes);
        let mut kernel = build(&shapes).kernel;
        let mut launch = case.launch.clone();
        launch.step_limit *= 16;
        // The interpreter's `grid_dim` is the grid that it runs, so a smaller grid needs a constant.
        if rng.one_in(2) {
            kernel = run("fix the grid", kernel, |kernel| {
                substitute(kernel, &case.inputs(), &|it| {
                    matches!(it, Input::GridDim(_))
                })
            });
            launch.grid[0] = launch.grid[0].div_ceil(scheme.lanes);
        }
        if size(&kernel.body) < 1000 && rng.one_in(2) {
            kernel = pipeline::lower(&kernel, &Target::HOPPER).kernel;
        }
        let got = outcome(&kernel, launch);
        assert!(got == expected, "seed {seed}, {scheme:?}");
    }
    true
}

#[test]
fn every_scheme_keeps_what_random_rows_do() {
    let coarsened = (0..seeds()).filter(|&seed| compare(&rows(seed), seed));
    assert!(coarsened.count() as u64 > seeds() / 2);
}

#[test]
fn every_scheme_keeps_what_other_random_kernels_do() {
    let options = crate::testing::Options {
        prints: false,
        ..Default::default()
    };
    let mut coarsened = 0;
    for seed in 0..seeds() / 2 {
        coarsened += u32::from(compare(&generate(seed, options), seed));
        for case in nests(seed).iter().take(2) {
            coarsened += u32::from(compare(case, seed));
        }
    }
    assert!(coarsened > 0);
}

/// A kernel with an input `m0`, an output `m1`, the global id in `%3` and the argument `n` in `%4`.
fn kernel(ty: &str, body: &str) -> Verified {
    crate::testing::kernels::parse(&format!(
        r#"kernel "k" block 256 1 1
        param "x" slice read {ty}  param "y" slice write {ty}  param "n" value u32
        memory "x" buffer p0 0  memory "y" buffer p1 0  local u32  spans "k.rs" 1
        body {{
          %0 u32 = block_id x  %1 u32 = thread_id x  %2 u32 = mul %0 256u32  %3 u32 = add %2 %1
          %4 u32 = arg p2 0  %5 bool = lt %3 %4  if %5 {{ {body} }}
        }}"#
    ))
}

/// The scheme that is chosen if `n` has this many trailing zeros.
fn scheme(kernel: &Verified, zeros: u32) -> Option<(Mapping, u32)> {
    let template = prepare(kernel, &class(zeros))?;
    choose(&template, LARGE).map(|shapes| (shapes.scheme.mapping, shapes.scheme.lanes))
}

fn class(zeros: u32) -> LaunchClass {
    aligned(
        &kernel("u8", ""),
        vec![(Input::Arg(ParamId::new(2), 0), zeros)],
    )
}

fn copy(ty: &str) -> Verified {
    kernel(
        ty,
        &format!("%6 {ty} = load m0 {ty}[%3]  store m1 {ty}[%3] %6"),
    )
}

#[test]
fn a_copy_gets_accesses_of_sixteen_bytes() {
    for (ty, factor) in [("u8", 16), ("i16", 8), ("f32", 4)] {
        let coarse = coarsen(&copy(ty), &class(0)).unwrap();
        assert_eq!(coarse.factor(), factor, "{ty}");
        for target in [Target::HOPPER, Target::VULKAN] {
            let lowered = pipeline::lower(&coarse.kernel, &target).kernel;
            let mut wide = 0;
            walk(&lowered.body, &mut |stmt| {
                let sizes = stmt.kind.width().zip(stmt.kind.address());
                wide += sizes.map_or(0, |(width, at)| width * at.ty.size());
            });
            assert_eq!(wide, 32, "{ty}");
        }
    }
}

#[test]
fn only_a_bound_that_lanes_may_straddle_needs_a_slow_path() {
    let has_slow_path = |zeros| {
        let coarse = coarsen(&copy("f32"), &class(zeros)).unwrap();
        contains(&coarse.kernel.body, |it| matches!(it, StmtKind::Loop(..)))
    };
    assert_eq!([1, 2].map(has_slow_path), [true, false]);
}

#[test]
fn lanes_are_neighbours_only_where_their_accesses_merge() {
    let broadcast = kernel(
        "f32",
        "%6 u32 = rem %3 %4  %7 f32 = load m0 f32[%6]  %8 u32 = add %3 %4  store m1 f32[%8] %7",
    );
    assert_eq!(scheme(&broadcast, 2), Some((Mapping::Neighbours, 4)));
    assert!(matches!(scheme(&broadcast, 0), Some((Mapping::Strided, _))));
}

#[test]
fn threads_that_cooperate_or_loop_on_their_own_are_not_coarsened() {
    let store = "store m1 u32[%3] 1u32";
    let declined = [
        "barrier",
        "%6 u32 = atomic_load m1 u32[0u32]  store m1 u32[%3] %6",
        "loop '0 { %6 u32 = atomic add m1 u32[0u32] 0u32  %7 bool = eq %6 %3  if %7 { break '0 } }",
        "set $0 %3  loop '0 { %6 u32 = get $0  %7 u32 = load m0 u32[%6]  set $0 %7
            %8 bool = eq %7 0u32  if %8 { break '0 } }",
    ];
    assert!(scheme(&kernel("u32", store), 0).is_some());
    for body in declined {
        let kernel = kernel("u32", &format!("{body}  {store}"));
        assert_eq!(scheme(&kernel, 0), None, "{body}");
    }
}

#[test]
fn a_grid_keeps_enough_threads_to_fill_a_gpu() {
    let max_lanes = |blocks| GridClass::of(blocks, 256).map(|class| class.max_lanes);
    assert_eq!(max_lanes([1024, 1, 1]), None);
    assert_eq!(max_lanes([2048, 1, 1]), Some(4));
    assert_eq!(max_lanes([1 << 20, 1, 1]), Some(16));
    assert_eq!(max_lanes([3, 1 << 20, 1]), Some(2));
    assert_eq!(max_lanes([1, 1 << 20, 1]), None);
}
