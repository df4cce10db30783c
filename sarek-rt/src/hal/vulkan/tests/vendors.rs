//! Passes dumped kernels through the shader compilers of GPUs that the machine lacks. Nothing is run.
//! `scripts/check-vendors` starts these tests, with `SAREK_KERNELS` naming a folder from `SAREK_DUMP`.

use std::io::Write;
use std::process::{Command, Stdio};
use std::{env, fs};

use sarek_core::emit::vulkan::{self as shader, Requirement};
use sarek_core::target::{Target, WidthFaults};
use sarek_core::verify;

use crate::base::{Error, Features, Result};
use crate::hal::Program;
use crate::hal::vulkan::metal::Metal;
use crate::hal::vulkan::pipeline::{Dialect, Shader, fit};
use crate::hal::vulkan::{Context, Logical, instance, physical};
use crate::kernel::Compiled;
use crate::tests::mock;

/// The length that each launch-sized shared array gets.
const SHARED_LEN: u32 = 96;

/// Calls `build` on each dumped kernel but those with matrices, and prints how many it built. Few may
/// be refused for a missing feature, and any other error fails.
fn build_each(compiler: &str, build: impl Fn(&Compiled, &[u32]) -> Result<()>) {
    let folder = env::var("SAREK_KERNELS").expect("SAREK_KERNELS names a folder of dumped kernels");
    let mut built = 0;
    let mut refused = 0;
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_string_lossy();
        // A fused kernel's IR is partly lowered already.
        if !name.ends_with(".ir") || name.contains("-fused-") {
            continue;
        }
        let source = verify::parse(&fs::read_to_string(&path).unwrap()).unwrap();
        let kernel = Compiled::for_vulkan(source).unwrap();
        if shader::requirements(kernel.spirv()).contains(&Requirement::MemoryModel) {
            continue;
        }
        match build(&kernel, &vec![SHARED_LEN; kernel.plan().shared.sized.len()]) {
            Ok(()) => built += 1,
            Err(Error::Unsupported { .. }) => refused += 1,
            Err(error) => panic!("{compiler} on {name}: {error}"),
        }
    }
    println!("{compiler} built {built} kernels, and {refused} need a feature that it lacks");
    assert!(built > 2 * refused);
}

#[test]
#[ignore = "needs RADV with RADV_FORCE_FAMILY, and SAREK_KERNELS"]
fn radv_builds_every_pipeline() -> Result<()> {
    let loader = instance::loader().unwrap();
    // SAFETY: the instance is live.
    let handles = unsafe { loader.instance.enumerate_physical_devices() }.unwrap();
    let (physical, info) = physical::probe(loader, handles[0], None)?;
    assert_eq!(info.driver.id, Some(ash::vk::DriverId::MESA_RADV.as_raw()));
    let info = &*Box::leak(Box::new(info));
    let context = Context::new(physical, info, Logical::open(&physical, info)?)?;

    // No card runs the probe. RADV splits an `f32` `fma` for every chip before RDNA2.
    let family = env::var("RADV_FORCE_FAMILY").unwrap();
    let mut target = Target::VULKAN.with_float_atomics(info.features.float_atomics);
    target.driver.floats.f32.splits_fma = !family.starts_with("navi2");
    context.target.set(target).unwrap();

    build_each(&format!("RADV for {family}"), |kernel, lens| {
        let shader = Shader::new(&context, kernel)?;
        if shader.is_built_for(lens) {
            return Ok(());
        }
        shader.build_for(kernel.plan(), lens)
    });
    Ok(())
}

/// The Metal source that SPIRV-Cross makes of a module.
fn metal_source(module: &[u32]) -> String {
    let mut translator = Command::new("spirv-cross")
        .args(["-", "--msl", "--msl-version", "30000"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("spirv-cross is on the path");
    let bytes: Vec<_> = module.iter().flat_map(|word| word.to_le_bytes()).collect();
    translator.stdin.take().unwrap().write_all(&bytes).unwrap();
    let output = translator.wait_with_output().unwrap();
    assert!(output.status.success(), "spirv-cross failed");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs spirv-cross, and SAREK_KERNELS"]
fn spirv_cross_writes_metal_without_its_known_faults() -> Result<()> {
    // An Apple GPU lacks these features, and may flush every `f32` operation.
    let mut info = mock::info();
    info.features = Features {
        f64: false,
        buffer_atomics64: false,
        shared_atomics64: false,
        ..Features::ALL
    };
    let mut probed = Target::VULKAN;
    probed.driver.floats.f32 = WidthFaults {
        flushes_add: true,
        flushes_mul: true,
        flushes_fma: true,
        flushes_compare: true,
        ..WidthFaults::default()
    };
    let metal = Metal { has_fences: false };
    let dialect = Dialect {
        target: metal.target(probed),
        metal: Some(metal),
        ..Dialect::default()
    };
    build_each("SPIRV-Cross", |kernel, lens| {
        let module = shader::with_shared_lens(&fit(kernel, &info, dialect)?, lens);
        let source = metal_source(&module);
        let name = kernel.plan().name();
        for sign in "spvFMul spvFAdd spvFSub function_constant CONSTANT_ID".split(' ') {
            assert!(!source.contains(sign), "`{name}` has {sign}");
        }
        let words: Vec<_> = source.split([' ', ';', '[']).collect();
        for pair in words.windows(2) {
            let is_type = ["bool", "uint", "ulong", "float"].contains(&pair[0]);
            let is_reserved = ["half", "new", "max", "min", "kernel", "thread"].contains(&pair[1]);
            assert!(!(is_type && is_reserved), "`{name}` declares {pair:?}");
        }
        Ok(())
    });
    Ok(())
}
