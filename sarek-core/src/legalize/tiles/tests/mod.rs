//! Runs lowered tile kernels in the interpreter against host Rust, and reads the code that GPUs get.

mod cases;

use crate::interp;
use crate::pipeline;
use crate::target::{CudaArch, Target};
use crate::testing::fixture::seeds;
use crate::text;
use crate::verify::{self, Verified};
use cases::Case;

/// Each kind of target whose code the interpreter can run, with the size of its subgroups.
fn targets() -> [(Target, u32); 5] {
    let cuda = |major, minor| Target::cuda(CudaArch::for_device(major, minor).unwrap());
    [
        (Target::HOST, 32),
        (cuda(5, 0), 32),
        (cuda(7, 5), 32),
        (Target::VULKAN, 8),
        (Target::VULKAN, 64),
    ]
}

/// Checks the case as it is written, and as lowered for one of the targets.
fn check(case: &Case, seed: u64) {
    let (target, subgroup_size) = targets()[seed as usize % targets().len()];
    let lowered = pipeline::lower(&case.kernel, &target).kernel;
    for (kernel, form) in [(&case.kernel, "written"), (&lowered, "lowered")] {
        let mut launch = case.launch.clone();
        (launch.subgroup_size, launch.strict_barriers) = (subgroup_size, true);
        let outcome = interp::run(kernel, &mut launch);
        let is_right = outcome.is_ok() && launch.args == case.expected;
        let source = text::print(&case.kernel);
        assert!(is_right, "seed {seed} as {form}: {outcome:?}\n{source}");
    }
}

#[test]
fn loads_and_stores_keep_the_layout_and_the_extents() {
    for seed in 0..seeds() {
        check(&cases::transfer(seed), seed);
    }
}

#[test]
fn products_give_the_hosts_sums() {
    for seed in 0..seeds() / 2 {
        check(&cases::product(seed), seed);
    }
}

#[test]
fn the_text_form_reads_back() {
    for case in (0..24).flat_map(|seed| [cases::transfer(seed), cases::product(seed)]) {
        let reread = verify::parse(&text::print(&case.kernel)).unwrap();
        assert_eq!(*reread, *case.kernel);
    }
}

/// Scales a 128 x 256 tile of `f32`s, and rounds it to `f16`s.
fn rounding() -> Verified {
    let source = r#"kernel "round" block 256 1 1
        param "x" slice read f32  param "y" slice write u16  param "rows" value u32  param "columns" value u32
        memory "x" buffer p0 0  memory "y" buffer p1 0
        memory "wide" fragment f32 128  memory "narrow" fragment u16 128
        local u32  spans "round.rs" 1
        body {
            %0 u32 = arg p2 0  %1 u32 = arg p3 0  %2 u32 = block_id x
            tile_load 128 256 m2 f32[0u32] window aligned m0 f32[%2] %0 %1 4096u32 1u32 0.0f32
            set $0 0u32  loop '0 unroll full {
                %3 u32 = get $0  %4 bool = ge %3 128u32  if %4 { break '0 }
                %5 f32 = load m2 f32[%3]  %6 f32 = mul %5 3.0f32  %7 u32 = pack f16 %6 0.0f32
                %8 u16 = cast %7  store m3 u16[%3] %8  %9 u32 = add %3 1u32  set $0 %9
            }
            tile_store 128 256 window aligned m1 u16[%2] %0 %1 4096u32 1u32 m3 u16[0u32]
        }"#;
    verify::parse(source).unwrap()
}

#[test]
fn an_aligned_window_takes_wide_accesses() {
    let ptx = pipeline::lower(&rounding(), &Target::HOPPER).ptx();
    let count = |instruction: &str| ptx.matches(instruction).count();
    assert_eq!(count("ld.global.nc.v2."), 64);
    assert_eq!(count("st.global.v4."), 16);
    assert_eq!(count("cvt.rn.f16.f32 %high"), 64, "ptxas fuses each pair");
    assert_eq!(count(".local"), 0);

    let shader = text::print(&pipeline::lower(&rounding(), &Target::VULKAN).kernel);
    assert_eq!(shader.matches("load_wide").count(), 64);
    assert_eq!(shader.matches("store_wide").count(), 64);
}

#[test]
fn tile_operations_that_break_a_rule_are_refused() {
    let window = "window m0 u16[0u32] 16u32 16u32 16u32 1u32";
    let load = |shape: &str, to: &str, from: &str| format!("tile_load {shape} {to} {from} 0u16");
    let product = |head: &str, left: &str, sum: &str| {
        format!("tile_product {head} {left} {window} {sum}[0u32]")
    };
    let own = "m1 u16[0u32]";
    let cases = [
        (load("8 16", own, window), "cannot hold a tile"),
        (load("16 8", own, window), "cannot hold a tile"),
        (load("16 1024", own, window), "cannot hold a tile"),
        (load("16 16", "m1 u16[1u32]", window), "ends at 9"),
        (load("16 16", "m3 u16[0u32]", window), "held in a fragment"),
        (
            format!("%0 u32 = len p0 {}", load("16 16", "m1 u16[%0]", window)),
            "starts at a constant",
        ),
        (
            load("16 16", own, &window.replace("m0", "m3")),
            "in a buffer or in shared",
        ),
        (
            load(
                "16 16",
                own,
                "window aligned m0 u16[0u32] 1u32 1u32 16u32 2u32",
            ),
            "a stride of 1",
        ),
        (
            load("16 16", own, &window.replace("1u32", "1u64")),
            "expected u32",
        ),
        (format!("tile_store 16 16 {window} {own}"), "read-only"),
        (
            product("f16 1 16 16", window, "m2 f32"),
            "more than one row",
        ),
        (product("f16 16 16 8", window, "m2 f32"), "a multiple of 16"),
        (product("f16 16 16 2048", window, "m2 f32"), "up to 1024"),
        (product("f16 16 16 16", window, "m1 u16"), "expected f32"),
        (product("f32 16 16 16", window, "m2 f32"), "expected f32"),
        (
            product("f16 16 16 32", "held m1 u16[0u32]", "m2 f32"),
            "ends at 16",
        ),
        (
            product("f16 16 16 16", "transposed m2 f32[0u32]", "m2 f32"),
            "expected u16",
        ),
    ];
    for (body, rule) in cases {
        let source = format!(
            r#"kernel "k" block 32 1 1  param "x" slice read u16  memory "x" buffer p0 0
            memory "a" fragment u16 8  memory "sum" fragment f32 8  memory "own" private u16 8
            spans "k.rs" 1  body {{ {body} }}"#
        );
        let error = verify::parse(&source).map(drop).unwrap_err().to_string();
        assert!(error.contains(rule), "`{body}`: {error}");
    }
}
