//! No interpreter runs this lowering's assembly, so these tests have `ptxas` judge it. The values are tested
//! on a GPU, by the `tiles` suite.

use crate::ids::Id;
use crate::ir::{Input, Order, StmtKind, TileFormat, walk};
use crate::opt::WindowClassifier;
use crate::pipeline;
use crate::target::{CudaArch, Target};
use crate::testing::kernels::verdict;
use crate::verify::{self, Verified};

/// `c = a * b` for one tile of `c`. The parameters `s0` to `s5` are the three matrices' strides.
fn product(format: TileFormat, threads: u32, [m, n, k]: [u32; 3], prelude: &str) -> Verified {
    let (ty, sum) = (format.scalar(), format.sum());
    let (format, len) = (format.name(), m * n / threads);
    let strides: String = (0..6)
        .map(|at| format!("param \"s{at}\" value u32\n"))
        .collect();
    let text = format!(
        r#"kernel "product" block {threads} 1 1
        param "a" slice read {ty}  param "b" slice read {ty}  param "c" slice write {sum}
        {strides}
        memory "a" buffer p0 0  memory "b" buffer p1 0  memory "c" buffer p2 0
        memory "sum" fragment {sum} {len}
        local u32 "k"
        spans "k.rs" 1
        body {{
          %0 u32 = arg p3 0  %1 u32 = arg p4 0  %2 u32 = arg p5 0  %3 u32 = arg p6 0
          %4 u32 = arg p7 0  %5 u32 = arg p8 0  %6 u32 = len p0  %7 u32 = block_id x
          %8 u32 = min %6 {m}u32  %9 u32 = min %6 {n}u32
          {prelude}
          loop '0 finite {{
            %11 u32 = get $0  %12 bool = ge %11 %10  if %12 {{ break '0 }}
            %13 u32 = sub %10 %11  %14 u32 = min %13 {k}u32
            tile_product {format} {m} {n} {k} window m0 {ty}[%11] %8 %14 %0 %1
              window m1 {ty}[%11] %14 %9 %2 %3 m3 {sum}[0u32] accumulates
            %15 u32 = add %11 {k}u32  set $0 %15
          }}
          tile_store {m} {n} window m2 {sum}[%7] %8 %9 %4 %5 m3 {sum}[0u32]
        }}"#
    );
    verify::parse(&text).unwrap_or_else(|error| panic!("{error}"))
}

const BOUND_IS_A_LENGTH: &str = "%10 u32 = len p1";

/// The variant for a launch that has these strides.
fn variant(kernel: &Verified, strides: [u64; 6], are_views_aligned: bool) -> Verified {
    let read = |input| match input {
        Input::Arg(param, _) => strides[param.index() - 3],
        _ => unreachable!("the strides are arguments"),
    };
    let classifier = WindowClassifier::of(kernel);
    classifier.assume(kernel, &classifier.classify(&read, &|_| are_views_aligned))
}

fn ptx(kernel: &Verified, strides: [u64; 6], sm: u32) -> String {
    let arch = CudaArch::for_device(sm / 10, sm % 10).unwrap();
    pipeline::lower(&variant(kernel, strides, true), &Target::cuda(arch)).ptx()
}

/// Checks that the PTX has these instructions, and that `ptxas` neither spills nor gives up an optimisation.
fn assert_compiles(ptx: &str, instructions: &[&str]) {
    for instruction in instructions {
        assert!(ptx.contains(instruction), "no `{instruction}` in\n{ptx}");
    }
    let arch = ptx
        .lines()
        .find_map(|line| line.strip_prefix(".target "))
        .unwrap();
    let arguments = ["-v", "-arch", arch, "-o", "/dev/null", "-"];
    if let Some(report) = verdict("ptxas", &arguments, ptx.as_bytes(), "") {
        assert!(report.contains(" 0 bytes spill stores"), "{report}");
        // C7514 and its neighbours say that `wgmma` is serialised, or that `setmaxnreg` is ignored.
        assert!(!report.contains("C75"), "{report}");
    }
}

const BOTH_ALONG_K: [u64; 6] = [64, 1, 1, 64, 64, 1];
const NEITHER_ALONG_K: [u64; 6] = [1, 64, 64, 1, 64, 1];
const ODD: [u64; 6] = [63, 1, 63, 1, 63, 1];

#[test]
fn hopper_copies_boxes_and_multiplies_by_warpgroups() {
    let kernel = product(TileFormat::Bf16, 256, [128, 256, 64], BOUND_IS_A_LENGTH);
    let instructions = [
        "sm_90a",
        ".reqntid 384",
        "cp.async.bulk.tensor",
        "m64n256k16.f32.bf16",
        "setmaxnreg",
    ];
    assert_compiles(&ptx(&kernel, BOTH_ALONG_K, 90), &instructions);
    assert_compiles(
        &ptx(&kernel, NEITHER_ALONG_K, 90),
        &["right, 1, 1, 1, 1, 1;"],
    );
}

#[test]
fn tma_stores_only_aligned_tiles_that_nothing_else_writes() {
    let stores_boxes = |strides, prelude: &str| {
        let prelude = format!("{BOUND_IS_A_LENGTH} {prelude}");
        let kernel = product(TileFormat::F16, 128, [64, 32, 16], &prelude);
        ptx(&kernel, strides, 90).contains("bulk_group")
    };
    assert!(stores_boxes(BOTH_ALONG_K, ""));
    assert!(!stores_boxes([64, 1, 1, 64, 63, 1], ""));
    assert!(!stores_boxes(BOTH_ALONG_K, "store m2 f32[0u32] 1.0f32"));
    assert!(!stores_boxes(BOTH_ALONG_K, "fence device"));
}

#[test]
fn a_left_factor_is_fresh_only_if_a_product_of_its_iteration_decides_it() {
    let freshness = |between: &str| {
        let product = |left| {
            format!(
                "tile_product f16 16 16 16 held {left} u16[0u32] held m0 u16[0u32] m2 f32[0u32]"
            )
        };
        let (first, second) = (product("m0"), product("m1"));
        let text = format!(
            r#"kernel "k" block 32 1 1
            memory "q" fragment u16 8  memory "p" fragment u16 8  memory "s" fragment f32 8
            spans "k.rs" 1
            body {{ {first} loop '0 {{
              {first}  %0 f32 = load m2 f32[0u32]  %1 u32 = pack f16 %0 0.0f32  {between}  {second}
            }} }}"#
        );
        super::freshness::of_products(&verify::parse(&text).unwrap())
    };
    assert_eq!(freshness("store m1 u16[0u32] %1"), [true, false, true]);
    assert_eq!(
        freshness("store m1 u16[0u32] %1  store m1 u16[1u32] 0u16"),
        [true, false, false]
    );
    assert_eq!(freshness(""), [true, false, false]);
}

#[test]
fn a_launch_is_classified_by_its_contiguous_axes_and_alignments() {
    let kernel = product(TileFormat::F16, 128, [64, 16, 16], BOUND_IS_A_LENGTH);
    let first_window = |strides: [u64; 2], is_view_aligned| {
        let variant = variant(
            &kernel,
            [strides[0], strides[1], 2, 2, 2, 2],
            is_view_aligned,
        );
        let mut windows = Vec::new();
        walk(&variant.body, &mut |stmt| {
            if let StmtKind::Tile(op) = &stmt.kind {
                windows.extend(op.windows().map(|it| (it.order(), it.is_aligned)));
            }
        });
        windows[0]
    };
    assert_eq!(first_window([8, 1], true), (Some(Order::RowMajor), true));
    assert_eq!(first_window([1, 0], true), (Some(Order::ColumnMajor), true));
    assert_eq!(first_window([8, 1], false), (Some(Order::RowMajor), false));
    assert_eq!(first_window([12, 1], true), (Some(Order::RowMajor), false));
    assert_eq!(
        first_window([1 << 25, 1], true),
        (Some(Order::RowMajor), false)
    );
    assert_eq!(first_window([16, 2], true), (None, false));
}

#[test]
fn odd_strides_are_still_pipelined() {
    let kernel = product(TileFormat::F16, 128, [64, 64, 32], BOUND_IS_A_LENGTH);
    let ptx = ptx(&kernel, ODD, 90);
    assert!(!ptx.contains("tensor_map"));
    assert_compiles(&ptx, &["ld.global.nc.u16", "wgmma"]);
}

#[test]
fn other_architectures_multiply_by_warps() {
    let kernel = product(TileFormat::F16, 128, [128, 64, 64], BOUND_IS_A_LENGTH);
    assert_compiles(
        &ptx(&kernel, NEITHER_ALONG_K, 80),
        &["cp.async.cg", "x4.trans", "m16n8k16"],
    );
    assert_compiles(
        &ptx(&kernel, BOTH_ALONG_K, 120),
        &["cp.async.bulk.tensor", "m16n8k16"],
    );
}

#[test]
fn every_format_has_its_instruction() {
    for (format, hopper, ada) in [
        (TileFormat::F32, "fma.rn.f32", "fma.rn.f32"),
        (
            TileFormat::Tf32,
            "m64n16k8.f32.tf32",
            "m16n8k8.row.col.f32.tf32",
        ),
        (
            TileFormat::I8,
            "m64n16k32.s32.s8",
            "m16n8k32.row.col.s32.s8",
        ),
        (
            TileFormat::U8,
            "m64n16k32.s32.u8",
            "m16n8k32.row.col.s32.u8",
        ),
        (
            TileFormat::E4m3,
            "m64n16k32.f32.e4m3",
            "m16n8k32.row.col.f32.e4m3",
        ),
        (
            TileFormat::E5m2,
            "m64n16k32.f32.e5m2",
            "m16n8k32.row.col.f32.e5m2",
        ),
    ] {
        let kernel = product(format, 128, [64, 16, 32], BOUND_IS_A_LENGTH);
        assert_compiles(&ptx(&kernel, BOTH_ALONG_K, 90), &[hopper]);
        assert_compiles(&ptx(&kernel, NEITHER_ALONG_K, 89), &[ada]);
    }
}

#[test]
fn producers_run_only_what_they_can_know() {
    let has_producers = |prelude| {
        let kernel = product(TileFormat::F16, 128, [64, 16, 16], prelude);
        ptx(&kernel, BOTH_ALONG_K, 90).contains("mbarrier")
    };
    assert!(has_producers("%10 u32 = load m1 u16[%7]"));
    assert!(!has_producers(
        "%16 u32 = thread_id x  %10 u32 = uniform block %16"
    ));
}
