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

const LARGE: GridClass = GridClass::LARGEST;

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
        blocks: None,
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
        cost::relative_time(&shapes, &Forms::of(&template));
        let mut kernel = build(&shapes, LARGE).kernel;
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
        memory "x" buffer p0 0  memory "y" buffer p1 0  local u32  local u32  local u32
        spans "k.rs" 1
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
fn negative_lanes_do_not_share_a_quotient() {
    let kernel = kernel(
        "u8",
        "%6 i32 = cast %3  %7 i32 = sub %6 96i32  %8 i32 = div %7 48i32  %9 i32 = add %8 2i32
        %10 u32 = cast %9  %11 u8 = load m0 u8[%10]  store m1 u8[%3] %11",
    );
    let buffer = || Arg::buffer(256, (0..=255).collect());
    let args = vec![buffer(), buffer(), Arg::Value(256u32.to_le_bytes().into())];
    let launch = Launch::new([1; 3], args);
    let coarse = coarsen(&kernel, &class(4)).unwrap();
    assert_eq!(coarse.scheme.mapping, Mapping::Neighbours);
    assert_eq!(
        outcome(&coarse.kernel, launch.clone()),
        outcome(&kernel, launch)
    );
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
fn a_loop_that_reads_the_same_scalars_again_keeps_its_share_of_the_cache() {
    let scheme_with = |row: &str| {
        let body = format!(
            "loop '0 finite {{ %6 u32 = get $0  %7 bool = ge %6 %4  if %7 {{ break '0 }}
                %8 u32 = add %6 1u32  set $0 %8  set $1 0u32
                loop '1 finite {{ %9 u32 = get $1  %10 bool = ge %9 %4  if %10 {{ break '1 }}
                    %11 u32 = add %9 1u32  set $1 %11  %12 u32 = add %9 {row}  %13 u32 = mul %12 %4
                    %14 u32 = add %13 %3  %15 u32 = load m0 u32[%14]
                    %16 u32 = get $2  %17 u32 = add %16 %15  set $2 %17 }} }}
            %18 u32 = get $2  store m1 u32[%3] %18"
        );
        scheme(&kernel("u32", &body), 4).is_some()
    };
    assert_eq!(["%6", "1u32"].map(scheme_with), [true, false]);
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

#[test]
fn a_store_that_ends_both_arms_is_shared_by_the_lanes() {
    let scheme_with = |offset: u32| {
        let body = format!(
            "%6 f32 = load m0 f32[%3]  %7 bool = gt %6 0.0f32
            if %7 {{ %8 u32 = add %3 4u32  store m1 f32[%8] %6  return }}
            %9 u32 = add %3 {offset}u32  store m1 f32[%9] 1.0f32"
        );
        scheme(&kernel("f32", &body), 0).map(|(mapping, _)| mapping)
    };
    assert_eq!(
        [4, 8].map(scheme_with),
        [Some(Mapping::Neighbours), Some(Mapping::Strided)]
    );
}

/// A loop over `y.len() / 4` with the counter in `%10`. The global id is in `%3`, and the grid's threads in `%5`.
fn grid_stride(step: &str, body: &str) -> Verified {
    crate::testing::kernels::parse(&format!(
        r#"kernel "k" block 32 1 1  param "x" slice read u8  param "y" slice write u8
        memory "x" buffer p0 0  memory "y" buffer p1 0  local u32  local u8  spans "k.rs" 1  message @0 () "no"
        body {{
          %0 u32 = block_id x  %1 u32 = thread_id x  %2 u32 = mul %0 32u32  %3 u32 = add %2 %1
          %4 u32 = grid_dim x  %5 u32 = mul %4 32u32  %6 u32 = len p1  %7 u32 = shr %6 2u32
          %8 u32 = cast %3  %9 u32 = cast %8  set $0 %9
          loop '0 {{ %10 u32 = get $0  %11 bool = ge %10 %7  if %11 {{ break '0 }}
            %12 u32 = add %10 {step}  set $0 %12  %13 u8 = load m0 u8[%10]  {body} }}
        }}"#
    ))
}

#[test]
fn a_grid_stride_loop_runs_each_iteration_once_over_any_grid() {
    let kernel = grid_stride(
        "%5",
        "%14 u32 = mul %10 2u32  %15 u32 = add %14 1u32  %16 u8 = load m1 u8[%15]  %17 u8 = add %16 %13
        store m1 u8[%15] %17  store m1 u8[%14] %16",
    );
    let template = prepare(&kernel, &aligned(&kernel, Vec::new())).unwrap();
    assert!(template.virtual_grid.is_some());
    let mut rng = Rng::new(0);
    for scheme in schemes(&template.kernel, 16) {
        let len = rng.pick(&[0, 7, 2048, 2803, 4444]);
        let blocks = rng.pick(&[1, 3, 5, 70]);
        let mut buffer = || Arg::buffer(len, (0..len).map(|_| rng.bits() as u8).collect());
        let launch = Launch::new([blocks, 1, 1], vec![buffer(), buffer()]);
        let expected = outcome(&kernel, launch.clone());
        for grid in [GridClass::SMALL, LARGE] {
            let coarse = build(&Shapes::of(&template, scheme, LARGE.row_blocks), grid);
            assert_eq!(
                outcome(&coarse.kernel, launch.clone()),
                expected,
                "{scheme:?}"
            );
        }
    }
}

#[test]
fn iterations_that_may_communicate_stay_in_their_thread() {
    let splits = |step, body| {
        let kernel = grid_stride(step, body);
        let kernel = aligned(&kernel, Vec::new()).add_ceilings(kernel.into_inner());
        grid_stride::split(&kernel, None).is_some()
    };
    assert!(splits("%5", "store m1 u8[%10] %13"));
    assert!(!splits("32u32", "store m1 u8[%10] %13"));
    let declined = [
        "store m1 u8[%3] %13",
        "%14 u8 = cast %1  store m1 u8[%10] %14",
        "%14 u32 = and %10 255u32  store m1 u8[%14] %13",
        "%14 u32 = add %10 64u32  %15 u8 = load m1 u8[%14]  store m1 u8[%10] %15",
        "%14 u32 = mul %10 65536u32  store m1 u8[%14] %13",
        "%14 u8 = get $1  set $1 %13  store m1 u8[%10] %14",
        "%14 bool = eq %13 0u8  if %14 { break '0 }  store m1 u8[%10] %13",
        "%14 bool = eq %13 0u8  if %14 { return }  store m1 u8[%10] %13",
        "%14 bool = eq %13 0u8  check %14 msg0()  store m1 u8[%10] %13",
    ];
    for body in declined {
        assert!(!splits("%5", body), "{body}");
    }
}
