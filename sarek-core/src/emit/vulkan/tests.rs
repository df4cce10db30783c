use expect_test::expect_file;
use rspirv::binary::Disassemble;
use rspirv::dr::Instruction;

use super::*;
use crate::ir::{Scalar, Space};
use crate::pipeline;
use crate::target::Target;
use crate::testing::Rng;
use crate::testing::kernels;
use crate::verify::verify;

/// The kernel's GLSL, and its SPIR-V by each route that this build has.
fn routes(kernel: &Verified) -> (String, Vec<Vec<u32>>) {
    routes_for(kernel, &Target::VULKAN)
}

fn routes_for(kernel: &Verified, target: &Target) -> (String, Vec<Vec<u32>>) {
    let layout = Layout::of(kernel);
    let lowered = pipeline::lower(kernel, target).kernel;
    let interface = Interface::of(&lowered, &layout).unwrap();
    let glsl = glsl::emit(&lowered, &interface);
    let modules = vec![
        spirv::emit(&lowered, &interface),
        #[cfg(feature = "shaderc")]
        glslang::build(&glsl, &lowered, &interface)
            .unwrap_or_else(|error| panic!("{glsl}\n{error}")),
    ];
    (glsl, modules)
}

fn listing(module: &[u32]) -> String {
    rspirv::dr::load_words(module).unwrap().disassemble() + "\n"
}

fn validate(module: &[u32], glsl: &str) -> bool {
    let bytes: Vec<u8> = module.iter().flat_map(|word| word.to_le_bytes()).collect();
    kernels::judge(
        "spirv-val",
        &["--target-env", "vulkan1.2", "-"],
        &bytes,
        glsl,
    )
}

fn kernel(tables: &str, body: &str) -> Verified {
    let source = format!(r#"kernel "k" block 8 1 1 {tables} spans "k.rs" 1 body {{ {body} }}"#);
    kernels::parse(&source)
}

#[test]
fn saxpy() {
    let (glsl, modules) = routes(&kernels::saxpy());
    expect_file!["glsl/saxpy.comp"].assert_eq(&glsl);
    expect_file!["spirv/saxpy.spvasm"].assert_eq(&listing(&modules[0]));
}

#[test]
fn spirv_val_accepts_every_kernel_and_both_routes_need_the_same() {
    let mut installed = true;
    for kernel in kernels::corpus() {
        let (glsl, modules) = routes(&kernel);
        for module in &modules {
            installed = installed && validate(module, &glsl);
            assert_eq!(requirements(module), requirements(&modules[0]), "{glsl}");
        }
    }
}

#[test]
fn only_a_device_that_has_dot_products_gets_them() {
    let kernel = kernel(
        r#"param "x" slice write u32  memory "x" buffer p0 0"#,
        "%0 u32 = load m0 u32[0u32]  %1 u32 = dot %0 7u32 %0  %2 i32 = bitcast %1
        %3 i32 = dot %2 %2 -1i32  %4 u32 = bitcast %3  store m0 u32[0u32] %4",
    );
    for has_dot in [false, true] {
        let mut target = Target::VULKAN;
        target.integers.lacks_dot = !has_dot;
        assert_eq!(target.runs_embedded(&kernel), !has_dot);
        let (glsl, modules) = routes_for(&kernel, &target);
        for module in &modules {
            validate(module, &glsl);
            let listing = listing(module);
            assert_eq!(
                ["OpUDot", "OpSDot"].map(|op| listing.contains(op)),
                [has_dot; 2]
            );
        }
    }
}

#[test]
fn names_stay_inert() {
    for name in kernels::HOSTILE_NAMES {
        let (glsl, _) = routes(&kernels::named(name));
        assert!(glsl.bytes().all(|byte| matches!(byte, b'\n' | b' '..=b'~')));
        assert!(!glsl.contains("\n#error") && !glsl.contains('\\'));
    }
}

#[test]
fn each_instruction_has_its_file_and_line() {
    for module in routes(&kernels::two_files()).1 {
        let module = rspirv::dr::load_words(module).unwrap();
        let place = |line: &Instruction| {
            let id = line.operands[0].id_ref_any();
            let mut strings = module.debug_string_source.iter();
            let file = &strings.find(|each| each.result_id == id).unwrap().operands[0];
            format!("{}:{}", file.unwrap_literal_string(), line.operands[1])
        };
        let mut stores = Vec::new();
        for block in &module.functions[0].blocks {
            let mut line = None;
            for instruction in &block.instructions {
                match instruction.class.opname {
                    "Line" => line = Some(place(instruction)),
                    "Store" => stores.push(line.clone().unwrap()),
                    _ => {}
                }
            }
        }
        // glslang also stores to variables.
        stores.dedup();
        let other = "C:\\größe\\\".rs:9";
        assert_eq!(stores, ["src/main.rs:5", other, "src/main.rs:5"]);
    }
}

#[test]
fn an_endless_path_is_cut_short() {
    let kernel = kernels::named(&"ö".repeat(200_000));
    for module in routes(&kernel).1 {
        validate(&module, "");
    }
}

#[test]
fn a_module_needs_only_what_it_uses() {
    use Requirement::*;
    let check = |element: &str, memory: &str, body: &str, expected: &[Requirement]| {
        let tables = format!(
            r#"param "a" slice {element}  param "unused" value (f64 u64)  memory "a" {memory}"#
        );
        for module in routes(&kernel(&tables, body)).1 {
            assert_eq!(requirements(&module), expected, "{body}");
        }
    };
    let (buffer, add) = ("buffer p0 0", "%0 u64 = atomic add m0 u64[0u32] 1u64");
    let increment = "%0 u8 = load m0 u8[0u32]  %1 u8 = add %0 1u8  store m0 u8[1u32] %1";
    let float_add = "%0 f32 = atomic float_add m0 u32[0u32] 1.0f32";
    check("write u32", buffer, "store m0 u32[0u64] 1u32", &[]);
    check(
        "write f64",
        buffer,
        "store m0 f64[0u32] -0.0f64",
        &[Float64],
    );
    check(
        "write i16",
        buffer,
        "store m0 i16[0u32] -1i16",
        &[Storage16],
    );
    check("write u8", buffer, increment, &[Storage8]);
    check("write u8", "private u8 2", increment, &[]);
    check("write u8", "shared u8 2", increment, &[Int8]);
    check("atomic u64", buffer, add, &[Int64, BufferInt64Atomics]);
    check(
        "atomic u64",
        "shared u64 1",
        add,
        &[Int64, SharedInt64Atomics],
    );
    check("atomic f32", buffer, float_add, &[BufferFloat32AtomicAdd]);
    check("atomic f32", "shared u32 1", float_add, &[]);

    let adds = kernel(
        r#"param "a" slice atomic f32  memory "a" buffer p0 0"#,
        float_add,
    );
    let shader = pipeline::lower(&adds, &Target::VULKAN.with_float_atomics(false));
    assert_eq!(requirements(&shader.spirv().unwrap()), []);
}

#[test]
fn only_a_buffer_that_is_reached_across_a_barrier_is_coherent() {
    let store = "%0 u32 = thread_id x  store m0 u32[%0] %0";
    for (body, coherent) in [
        (format!("barrier {store}"), false),
        (format!("{store} barrier store m0 u32[0u32] 1u32"), true),
        (format!("{store} fence device"), true),
        (format!("loop '0 {{ barrier {store} }}"), true),
    ] {
        let tables = r#"param "a" slice write u32  memory "a" buffer p0 0"#;
        for module in routes(&kernel(tables, &body)).1 {
            assert_eq!(listing(&module).contains("Coherent"), coherent, "{body}");
        }
    }
}

#[test]
fn adapting_keeps_the_modes_that_a_device_has() {
    let both_widths = kernel(
        r#"param "a" slice write f64  param "x" value f32  memory "a" buffer p0 0"#,
        "%0 f32 = arg p1 0  %1 f64 = cast %0  store m0 f64[0u32] %1",
    );
    let all = FloatModes {
        signed_zero_inf_nan_preserve: true,
        rounding_mode_rte: true,
        denorm_preserve: true,
    };
    let device = |denorm_preserve, independent| FloatControls {
        f32: FloatModes {
            denorm_preserve,
            ..all
        },
        f64: all,
        rounding_independent: independent,
        denorm_independent: independent,
        f16_denorm_preserve: false,
    };
    for module in routes(&both_widths).1 {
        let mentions = |device: FloatControls, mode: &str| {
            let adapted = adapt(&module, &device);
            validate(&adapted, "");
            listing(&adapted).matches(mode).count()
        };
        assert_eq!(adapt(&module, &device(true, false)), module);
        // One mention is the capability.
        assert_eq!(mentions(device(true, true), "DenormPreserve"), 3);
        assert_eq!(mentions(device(false, true), "DenormPreserve"), 2);
        assert_eq!(mentions(device(false, true), "DenormPreserve 64"), 1);
        assert_eq!(mentions(device(false, false), "DenormPreserve"), 0);
        assert_eq!(mentions(device(false, false), "RoundingModeRTE"), 3);
        assert_eq!(mentions(FloatControls::default(), "Preserve"), 0);
        let like_nvidia = FloatControls {
            f16_denorm_preserve: true,
            ..device(false, true)
        };
        assert_eq!(mentions(like_nvidia, "DenormPreserve 16"), 1);
    }
}

#[test]
fn only_a_fast_math_shader_leaves_the_rounding_mode_alone() {
    let exact = kernel(
        r#"param "a" slice write f32  memory "a" buffer p0 0"#,
        "%0 f32 = load m0 f32[0u32]  %1 f32 = div 3.0f32 %0  store m0 f32[0u32] %1",
    );
    let mut fast = exact.clone().into_inner();
    fast.fast_math = true;
    for (kernel, is_fast) in [(exact, false), (verify(fast).unwrap(), true)] {
        for text in routes(&kernel).1.iter().map(|module| listing(module)) {
            assert_eq!(text.contains("OpFDiv"), is_fast);
            assert_eq!(text.contains("RoundingModeRTE"), !is_fast);
        }
    }
}

#[test]
fn a_damaged_module_passes_through() {
    for module in [&[][..], &[1, 2], &[0; 9], &[u32::MAX; 9]] {
        assert_eq!(adapt(module, &FloatControls::default()), module);
        assert_eq!(requirements(module), []);
    }
}

#[test]
fn no_reader_panics_on_a_damaged_module_or_grows_it_much() {
    let mut rng = Rng::new(3);
    for whole in kernels::corpus()
        .step_by(8)
        .flat_map(|kernel| routes(&kernel).1)
    {
        for _ in 0..40 {
            let mut module = whole.clone();
            for _ in 0..1 + rng.below(20) {
                // Types and capabilities, which the readers follow, stand at the start.
                let [at, from] = [(); 2].map(|()| rng.below(module.len().min(400)));
                let (word, bit) = (module[at], 1 << rng.below(32));
                module[at] = rng.pick(&[0, u32::MAX, word ^ bit, module[from]]);
            }
            module.truncate(rng.pick(&[module.len(), module.len() / 2, 4]));
            assert!(adapt(&module, &FloatControls::default()).len() <= module.len());
            assert!(for_subgroups(&module, 32, true).len() < 2 * module.len() + 20);
            assert!(requirements(&module).is_sorted());
            assert!(fixed_shared_bytes(&module).is_multiple_of(16));
        }
    }
}

#[test]
fn a_table_that_spirv_cannot_hold_is_refused_by_name() {
    let mut kernel = kernel(
        r#"param "a" slice write u32  memory "a" buffer p0 0  memory "PRIMES" constant u32 [2]"#,
        "%0 u32 = thread_id x  %1 u32 = load m1 u32[%0]  store m0 u32[%0] %1",
    )
    .into_inner();
    kernel.memories.values_mut().last().unwrap().space =
        Space::Constant(Scalar::U32, (0..65_533).collect());
    let error = pipeline::lower(&verify(kernel).unwrap(), &Target::VULKAN)
        .spirv()
        .unwrap_err();
    assert!(
        error.to_string().contains(r#""PRIMES" has 65533 entries"#),
        "{error}"
    );
}

#[test]
fn more_arrays_than_spirv_can_list_are_refused() {
    let tables = r#"memory "s" shared u32 1"#;
    let mut many = kernel(tables, "store m0 u32[0u32] 1u32").into_inner();
    for _ in 0..65_000 {
        let mut store = many.body[0].clone();
        let at = store.kind.address_mut().unwrap();
        at.memory = many.memories.push(many.memories[at.memory].clone());
        many.body.push(store);
    }
    let error = Interface::of(&many, &Layout::of(&many)).err().unwrap();
    assert_eq!(
        error.to_string(),
        "the kernel has 65001 buffers, shared arrays and tables, and a Vulkan shader holds at most \
         65000: join some of them"
    );
}

#[test]
fn two_arrays_over_one_written_buffer_are_aliased() {
    let tables = r#"param "a" slice atomic f32  param "b" slice write u32
        memory "a" buffer p0 0  memory "b" buffer p1 0"#;
    let body = "%0 f32 = atomic float_add m0 u32[0u32] 1.0f32
        %1 u32 = atomic_load m0 u32[0u32]  store m1 u32[0u32] %1";
    for module in routes(&kernel(tables, body)).1 {
        validate(&module, body);
        assert_eq!(listing(&module).matches(" Aliased").count(), 2);
    }
}

#[test]
fn a_modules_shared_memory_counts_what_lowering_adds() {
    for (len, bytes) in [(5, 32 + 16), (4096, 16_384)] {
        let tables = format!(
            r#"param "sized" shared u64  memory "fixed" shared u32 {len}
            memory "sized" shared u64 1 per p0"#
        );
        let body = "loop '0 { store m0 u32[0u32] 1u32  store m1 u64[0u32] 1u64  barrier }";
        for module in routes(&kernel(&tables, body)).1 {
            assert_eq!(fixed_shared_bytes(&module), bytes);
        }
    }
}

#[test]
fn subgroup_capabilities_are_declared_exactly_when_used() {
    let tables = r#"param "a" slice write u32  memory "a" buffer p0 0"#;
    for (op, expected) in [
        ("u32 = uniform subgroup %0", &[][..]),
        ("u32 = subgroup count", &[""]),
        ("bool = vote any %1", &["", "Vote"]),
        ("u64 = vote ballot %1", &["", "Ballot"]),
        ("bool = shuffle down %1 1u32", &["", "Shuffle"]),
    ] {
        let body = format!(
            "%0 u32 = thread_id x  %1 bool = eq %0 1u32  %2 {op}  %3 u32 = cast %2  store m0 u32[%0] %3"
        );
        for module in routes(&kernel(tables, &body)).1 {
            let listing = listing(&module);
            let lines = listing.lines();
            let declared =
                lines.filter_map(|line| line.strip_prefix("OpCapability GroupNonUniform"));
            assert_eq!(declared.collect::<Vec<_>>(), expected, "{op}");
            let needs = requirements(&module).contains(&Requirement::Subgroups);
            assert_eq!(needs, !expected.is_empty(), "{op}");
            let module = for_subgroups(&module, 32, true);
            assert_eq!(self::listing(&module).contains("OpCopyObject"), needs);
            assert!(self::listing(&module).contains("SubgroupUniformControlFlowKHR"));
            validate(&module, op);
        }
    }
}

#[test]
fn a_loop_that_must_stay_rolled_says_so() {
    let tables = r#"param "a" slice write u32  memory "a" buffer p0 0"#;
    for (hint, rolled) in [("", false), ("unroll 1", true)] {
        let body = format!("loop '0 {hint} {{ store m0 u32[0u32] 1u32 }}");
        let kernel = kernel(tables, &body);
        let ptx = pipeline::lower(&kernel, &Target::embedded(&kernel)[0]).ptx();
        assert_eq!(ptx.contains("nounroll"), rolled);
        for module in routes(&kernel).1 {
            assert_eq!(
                listing(&module).to_lowercase().contains("dontunroll"),
                rolled
            );
        }
    }
}

#[test]
fn patches_leave_a_valid_module() {
    let source = kernel(
        r#"param "a" slice write f32  param "b" slice write f64
        memory "a" buffer p0 0  memory "b" buffer p1 0"#,
        "%0 f32 = load m0 f32[0u32]  %1 f32 = fma %0 %0 %0  store m0 f32[0u32] %1
        %2 f64 = load m1 f64[0u32]  %3 f64 = fma %2 %2 %2  store m1 f64[0u32] %3",
    );
    for module in routes(&source).1 {
        let mentions = |patched: Vec<u32>, word: &str| {
            validate(&patched, "");
            listing(&patched).matches(word).count()
        };
        assert_eq!(with_fused_fma(&module, &[]), module);
        assert_eq!(mentions(with_fused_fma(&module, &[32]), "OpFmaKHR"), 1);
        assert_eq!(mentions(with_fused_fma(&module, &[32, 64]), "OpFmaKHR"), 2);
        assert_ne!(mentions(module.clone(), "NoContraction"), 0);
        assert_eq!(
            mentions(without_no_contraction(&module), "NoContraction"),
            0
        );
    }
}

#[test]
fn every_kernel_can_reach_its_buffers_by_address() {
    for kernel in kernels::corpus() {
        let layout = Layout::of(&kernel);
        let (glsl, modules) = routes(&kernel);
        for module in modules.iter().filter(|_| !layout.spills()) {
            let patched = with_addresses(module, &layout);
            validate(&patched, &glsl);
            assert!(!listing(&patched).contains("DescriptorSet"), "{glsl}");
        }
    }
}

#[test]
fn a_loaded_half_is_converted_without_widening() {
    let source = kernel(
        r#"param "a" slice read u16  param "b" slice write f32
        memory "a" buffer p0 0  memory "b" buffer p1 0"#,
        "%0 u16 = load m0 u16[0u32]  %1 u32 = cast %0  %2 f32 = unpack f16 low %1
        store m1 f32[0u32] %2",
    );
    let patched = with_half_conversions(&routes(&source).1[0]);
    validate(&patched, "");
    let listing = listing(&patched);
    assert!(listing.contains("OpFConvert") && !listing.contains("UnpackHalf"));
}

#[test]
fn a_launch_sized_array_gets_a_constant_length() {
    let mut sized = 0;
    for module in kernels::corpus().flat_map(|kernel| routes(&kernel).1) {
        if listing(&module).contains("OpSpecConstant") {
            let patched = with_shared_lens(&module, &[100; 8]);
            validate(&patched, "");
            assert!(!listing(&patched).contains("Spec"));
            assert!(fixed_shared_bytes(&patched) >= fixed_shared_bytes(&module) + 100);
            sized += 1;
        }
    }
    assert_ne!(sized, 0);
}
