//! Runs lowered tile kernels in the interpreter against host Rust, and reads the code that GPUs get.

mod cases;

use crate::interp::{self, Arg, Launch};
use crate::ir::{Entry, MatrixType, Op, Role, StmtKind, walk};
use crate::layout::SharedLayout;
use crate::legalize::ieee::tests::on_driver;
use crate::pipeline;
use crate::target::{CudaArch, Target, TileSupport};
use crate::testing::fixture::seeds;
use crate::text;
use crate::verify::{self, Verified};
use cases::Case;

/// Each kind of target whose code the interpreter can run, with the size of its subgroups.
fn targets() -> [(Target, u32); 7] {
    [
        (Target::HOST, 32),
        (cuda(5, 0), 32),
        (cuda(7, 5), 32),
        (flushing(), 64),
        (vulkan(8, [8, 8, 8]), 8),
        (vulkan(16, [8, 16, 16]), 16),
        (vulkan(32, [16, 16, 16]), 32),
    ]
}

/// A device without matrices, whose `fma` flushes subnormals as NVIDIA's does.
fn flushing() -> Target {
    let mut target = Target::VULKAN;
    target.driver.floats.f32.flushes_fma = true;
    target
}

fn cuda(major: u32, minor: u32) -> Target {
    Target::cuda(CudaArch::for_device(major, minor).unwrap())
}

/// A device with 32 KiB of shared memory, whose matrices of 16-bit floats have this shape.
fn vulkan(subgroup_size: u32, [m, n, k]: [u8; 3]) -> Target {
    let products = [(Entry::F16, k), (Entry::Bf16, k), (Entry::I8, 2 * k)].map(|(entry, k)| {
        let (role, shape) = (Role::A, [m, n, k]);
        MatrixType { role, entry, shape }
    });
    let tiles = TileSupport::new(32 << 10, subgroup_size, &products);
    Target {
        tiles,
        ..Target::VULKAN
    }
}

fn target_for(seed: u64) -> (Target, u32) {
    targets()[seed as usize % targets().len()]
}

/// Checks the case as it is written, and as lowered for a target.
fn check(case: &Case, seed: u64, (mut target, subgroup_size): (Target, u32)) {
    // With little shared memory, these small tiles are cut up as large ones are.
    let sizes = [target.tiles.shared_bytes, 3 << 10, 5 << 10, 1 << 10];
    target.tiles.shared_bytes = sizes[seed as usize % 5 % sizes.len()];
    let lowered = pipeline::lower(&case.kernel, &target).kernel;
    let lowered = on_driver(lowered, target.driver.floats);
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
        check(&cases::transfer(seed), seed, target_for(seed));
    }
}

#[test]
fn products_give_the_hosts_sums() {
    for seed in 0..seeds() / 2 {
        check(&cases::product(seed), seed, target_for(seed));
    }
}

#[test]
fn exact_products_keep_subnormals_on_a_driver_that_flushes() {
    for seed in 0..12 {
        check(&cases::tiny_product(seed), seed, (flushing(), 32));
    }
}

#[test]
fn every_8_bit_float_keeps_its_value() {
    for (format, fraction_bits, bias) in [("e4m3", 3, 7), ("e5m2", 2, 15)] {
        let one = bias << fraction_bits;
        let source = format!(
            r#"kernel "column" block 32 1 1  param "x" slice read u8  param "y" slice write f32
            memory "x" buffer p0 0  memory "y" buffer p1 0  memory "sum" fragment f32 128
            spans "column.rs" 1
            body {{
                tile_product {format} 256 16 32 window m0 u8[0u32] 256u32 1u32 1u32 1u32
                    window m0 u8[{one}u32] 1u32 1u32 1u32 1u32 m2 f32[0u32]
                tile_store 256 16 window m1 f32[0u32] 256u32 1u32 1u32 1u32 m2 f32[0u32]
            }}"#
        );
        let value = |byte: i32| {
            let (exponent, fraction) =
                ((byte & 0x7f) >> fraction_bits, byte % (1 << fraction_bits));
            let mantissa = fraction + (i32::from(exponent > 0) << fraction_bits);
            let magnitude = match (format, byte & 0x7f) {
                ("e5m2", 0x7c) => f32::INFINITY,
                ("e5m2", 0x7d..) | (_, 0x7f) => f32::NAN,
                _ => mantissa as f32 * 2f32.powi(exponent.max(1) - bias - fraction_bits),
            };
            if byte < 0x80 { magnitude } else { -magnitude }
        };
        for target in [Target::HOST, vulkan(32, [16; 3])] {
            let kernel = pipeline::lower(&verify::parse(&source).unwrap(), &target).kernel;
            let buffers = [Vec::from_iter(0..=255), vec![0; 1024]];
            let mut launch = Launch::new([1; 3], buffers.map(|it| Arg::buffer(256, it)).into());
            interp::run(&kernel, &mut launch).unwrap();
            for (byte, got) in (0..).zip(launch.args[1].bytes().as_chunks().0) {
                let (got, wanted) = (f32::from_le_bytes(*got), value(byte));
                let is_same = got == wanted || (got.is_nan() && wanted.is_nan());
                assert!(is_same, "{format} {byte:#x} is {got}");
            }
        }
    }
}

/// A loop that multiplies these factors, where `W` stands for a window, and then stores the sum.
fn product_loop(threads: u32, format: &str, [m, n, k]: [u32; 3], factors: &str) -> Verified {
    let ty = if format == "f32" { "f32" } else { "u16" };
    let window = format!("window aligned m0 {ty}[%1] %0 %0 4096u32 1u32");
    let factors = factors
        .replace('W', &window)
        .replace('F', &format!("m2 {ty}[0u32]"));
    let source = format!(
        r#"kernel "product" block {threads} 1 1
        param "x" slice read {ty}  param "y" slice write f32  param "size" value u32
        memory "x" buffer p0 0  memory "y" buffer p1 0
        memory "factor" fragment {ty} 256  memory "sum" fragment f32 256
        local u32  spans "product.rs" 1
        body {{
            %0 u32 = arg p2 0
            loop '0 finite {{
                %1 u32 = get $0  %2 bool = ge %1 %0  if %2 {{ break '0 }}
                %3 u32 = add %1 {k}u32  set $0 %3
                tile_product {format} {m} {n} {k} {factors} m3 f32[0u32] accumulates
            }}
            tile_store {m} {n} window m1 f32[0u32] %0 %0 %0 1u32 m3 f32[0u32]
        }}"#
    );
    verify::parse(&source).unwrap()
}

#[test]
fn the_largest_factors_fit_a_small_device() {
    let cases = [
        (256, [128, 512, 1024], "W W"),
        (256, [128, 512, 128], "held F held F"),
        (256, [512, 128, 128], "transposed F transposed F"),
        (1024, [512, 512, 512], "held F held F"),
        (1024, [16384, 16, 16], "held F W"),
    ];
    for (threads, shape, factors) in cases {
        for format in ["f16", "f32"] {
            let source = product_loop(threads, format, shape, factors).into_inner();
            let lowered = super::products::lower(source, &vulkan(32, [16; 3]));
            let bytes = SharedLayout::of(&lowered).fixed_bytes;
            assert!(
                bytes <= 32 << 10,
                "{bytes} for {format} {shape:?} {factors}"
            );
        }
    }
}

#[test]
fn a_loop_keeps_its_matrices_and_multiplies_while_it_loads() {
    let source = product_loop(128, "f16", [128, 128, 32], "W W");
    let lowered = super::lower(source.into_inner(), &vulkan(32, [16; 3]));
    let mut loops = lowered
        .body
        .iter()
        .filter(|stmt| matches!(stmt.kind, StmtKind::Loop(..)));
    let mut steps = Vec::new();
    walk(std::slice::from_ref(loops.next().unwrap()), &mut |stmt| {
        steps.push(match stmt.kind {
            StmtKind::LoadWide(..) => "fetch",
            StmtKind::StoreWide(..) => "stage",
            StmtKind::Barrier => "barrier",
            StmtKind::Let(_, Op::MatrixMulAdd(..)) => "multiply",
            StmtKind::MatrixStore(..) => "spill",
            _ => return,
        });
    });
    steps.dedup();
    assert_eq!(steps, ["fetch", "multiply", "barrier", "stage", "barrier"]);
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
