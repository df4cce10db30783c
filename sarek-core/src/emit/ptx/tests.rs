use expect_test::expect_file;

use super::*;
use crate::layout::Layout;
use crate::pipeline;
use crate::target::Target;
use crate::testing::kernels;
use crate::verify::Verified;

fn oldest(kernel: &Verified) -> String {
    pipeline::lower(kernel, &Target::embedded(kernel)[0]).ptx()
}

#[test]
fn saxpy() {
    expect_file!["saxpy.ptx"].assert_eq(&oldest(&kernels::saxpy()));
}

fn assert_assembles(modules: impl IntoIterator<Item = String>) {
    let name = format!(
        "sarek-{}-{:?}.cubin",
        std::process::id(),
        std::thread::current().id()
    );
    let object = std::env::temp_dir().join(name);
    let arguments = ["-arch=sm_90", "-O0", "-o", object.to_str().unwrap(), "-"];
    if modules
        .into_iter()
        .all(|ptx| kernels::judge("ptxas", &arguments, ptx.as_bytes(), &ptx))
    {
        std::fs::remove_file(object).unwrap();
    }
}

#[test]
fn ptxas_accepts_every_kernel() {
    assert_assembles(kernels::corpus().map(|kernel| oldest(&kernel)));
}

#[test]
fn parameters_fall_at_the_layouts_offsets() {
    for kernel in [kernels::saxpy(), kernels::corners()] {
        let (ptx, mut end) = (oldest(&kernel), 0u32);
        for declaration in ptx
            .lines()
            .filter_map(|line| line.trim().strip_prefix(".param ."))
        {
            let size = declaration[1..3].parse::<u32>().unwrap() / 8;
            let offset = end.next_multiple_of(size);
            assert!(
                declaration[4..].starts_with(&format!("p{offset}_")),
                "{declaration}"
            );
            end = offset + size;
        }
        assert_eq!(end, Layout::of(&kernel).size_with_addresses());
    }
}

#[test]
fn names_stay_inert() {
    for name in kernels::HOSTILE_NAMES {
        let kernel = kernels::named(name);
        let ptx = oldest(&kernel);
        assert!(ptx.bytes().all(|byte| matches!(byte, b'\n' | b' '..=b'~')));
        assert!(!ptx.contains("\n#error") && !ptx.contains("\n.target injected"));
        assert!(ptx.contains(&format!(".entry {}(", entry_name(&kernel.signature))));
    }
}

#[test]
fn each_instruction_has_its_file_and_line() {
    let ptx = oldest(&kernels::two_files());
    assert!(
        ptx.contains(".file 1 \"src/main.rs\"\n.file 2 \"C:/gr??e/?.rs\"\n"),
        "{ptx}"
    );
    let lines = ptx.lines().map(str::trim);
    let mut location = "";
    let stores = lines.filter_map(|line| {
        location = line.strip_prefix(".loc ").unwrap_or(location);
        line.starts_with("st.").then_some(location)
    });
    assert_eq!(Vec::from_iter(stores), ["1 5 0", "2 9 0", "1 5 0"]);
    assert_assembles([ptx]);
}

#[test]
fn an_unread_atomic_is_a_reduction_unless_a_fence_may_acquire_through_it() {
    for (fence, reduces) in [("", true), ("fence device", false), ("fence block", false)] {
        let ptx = oldest(&kernels::parse(&format!(
            r#"kernel "k" block 1 1 1  param "a" slice atomic f32  memory "a" buffer p0 0
            spans "k.rs" 1  body {{ %0 f32 = atomic float_add m0 u32[0u32] 1.0f32  {fence} }}"#,
        )));
        let has = ["red.global.add.f32", "atom."].map(|word| ptx.contains(word));
        assert_eq!(has, [reduces, !reduces], "{ptx}");
    }
}

#[test]
fn retargeting_gives_what_compiling_for_that_target_does() {
    let (kernel, hopper) = (kernels::saxpy(), CudaArch::for_device(9, 0).unwrap());
    let ptx = retarget(&oldest(&kernel), hopper);
    assert_eq!(ptx, pipeline::lower(&kernel, &Target::cuda(hopper)).ptx());
    assert!(ptx.contains(".version 7.8\n.target sm_90\n"));
    assert_eq!(CudaArch::for_device(3, 7), None);
    assert_eq!(
        CudaArch::for_device(99, 0).map(|target| target.sm),
        Some(121)
    );
}

#[test]
fn retargeting_keeps_the_version_that_shuffles_need() {
    let kernel = kernels::parse(
        r#"kernel "k" block 32 1 1  param "a" slice write u32  memory "a" buffer p0 0  spans "k.rs" 1
        body { %0 u32 = thread_id x  %1 u32 = shuffle down %0 4u32  store m0 u32[%0] %1 }"#,
    );
    let ptx = retarget(&oldest(&kernel), CudaArch::for_device(6, 1).unwrap());
    assert!(ptx.contains(".version 6.0\n.target sm_61\n"), "{ptx}");
    assert!(
        ptx.contains("shfl.sync.down") && !ptx.contains("selp"),
        "{ptx}"
    );
}

#[test]
fn a_loop_over_a_blocks_warps_is_unrolled_into_wide_loads() {
    let ptx = oldest(&kernels::parse(
        r#"kernel "k" block 256 1 1  param "a" slice write u32  memory "a" buffer p0 0
        memory "parts" shared u32 64  local u32  local u32  spans "k.rs" 1
        body {
          %0 u32 = subgroup count  set $0 0u32
          loop '0 finite {
            %1 u32 = get $0  %2 bool = ge %1 %0  if %2 { break '0 }  %3 u32 = add %1 1u32  set $0 %3
            %4 u32 = load m1 u32[%1]  %5 u32 = get $1  %6 u32 = add %5 %4  set $1 %6
          }
          %7 u32 = get $1  store m0 u32[0u32] %7
        }"#,
    ));
    assert_eq!(ptx.matches("ld.shared.v4.u32").count(), 2, "{ptx}");
    assert!(!ptx.contains("bra"), "{ptx}");
}

#[test]
fn an_access_adds_its_own_constant_unless_the_sum_may_wrap() {
    let ptx = |ty: &str| {
        oldest(&kernels::parse(&format!(
            r#"kernel "k" block 1 1 1  param "a" slice write f32  param "i" value {ty}
            memory "a" buffer p0 0  spans "k.rs" 1
            body {{ %0 {ty} = arg p1 0  %1 {ty} = add %0 5{ty}  store m0 f32[%1] 1.0f32 }}"#
        )))
    };
    assert!(ptx("u64").contains("[%in0+20]") && !ptx("u64").contains("add."));
    assert!(ptx("u32").contains("[%in0]"));
}

#[test]
fn an_address_strides_on_from_the_last_only_in_a_small_buffer() {
    let strides = |ceiling: &str| {
        let ptx = oldest(&kernels::parse(&format!(
            r#"kernel "k" block 1 1 1  param "a" slice write f32  param "n" value u32  {ceiling}
            memory "a" buffer p0 0  spans "k.rs" 1
            body {{ %0 u32 = arg p1 0  %1 u32 = mul %0 %0  store m0 f32[%1] 1.0f32
                    %2 u32 = sub %1 %0  store m0 f32[%2] 2.0f32 }}"#
        )));
        ptx.contains("mad.wide.s32")
    };
    assert!(strides("ceiling len p0 1000"));
    assert!(!strides(""));
}

#[test]
fn an_older_target_gets_plain_code_for_what_it_lacks() {
    let kernel = crate::verify::parse(
        r#"kernel "k" block 32 1 1
        param "a" slice read u16  param "c" slice write f32
        memory "a" buffer p0 0  memory "c" buffer p1 0  memory "tile" shared u16 256
        spans "k.rs" 1
        body {
          %0 u32 = thread_id x  %1 u32 = mul %0 8u32
          copy_async m2 u16[%1] m0 u16[%1]  commit_copies  wait_copies 0  barrier
          %2 u32 = matrix_load a f16 16 16 16 row_major m2 u16[0u32] 16u32
          %3 u32 = matrix_fill b f16 16 16 16 15360u16
          %4 u32 = matrix_mul_add a f16 16 16 16 %2 %3 0u32
          matrix_store c f32 16 16 16 column_major m1 f32[0u32] 16u32 %4
        }"#,
    )
    .unwrap();
    assert_eq!(CudaArch::oldest(&kernel).sm, 80);
    for (major, has) in [(6, [false, false]), (7, [true, false]), (8, [true, true])] {
        let target = CudaArch::for_device(major, 0).unwrap();
        let text = pipeline::lower(&kernel, &Target::cuda(target)).ptx();
        assert_eq!(
            ["wmma.mma", "cp.async"].map(|word| text.contains(word)),
            has
        );
        assert_assembles([text]);
    }
}

#[test]
fn no_thread_ends_with_a_copy_in_flight() {
    let ptx = oldest(&kernels::parse(
        r#"kernel "k" block 32 1 1  param "a" slice read u32
        memory "a" buffer p0 0  memory "tile" shared u32 128  spans "k.rs" 1
        body {
          %0 u32 = thread_id x  %1 u32 = mul %0 4u32  copy_async m1 u32[%1] m0 u32[%1]
          %2 bool = eq %0 0u32  if %2 { return }  store m1 u32[0u32] %0
        }"#,
    ));
    let lines = Vec::from_iter(ptx.lines().filter(|line| !line.contains(".loc ")));
    let before_exits = lines.windows(2).filter(|pair| pair[1].ends_with("ret;"));
    let before_exits = Vec::from_iter(before_exits.map(|pair| pair[0].trim()));
    assert_eq!(before_exits, ["cp.async.wait_all;"; 2], "{ptx}");
    assert_assembles([ptx]);
}

#[test]
fn a_cap_on_registers_leaves_room_for_a_block() {
    for (block, asked, printed) in [
        (256, 64, 64),
        (256, 255, 255),
        (1024, 128, 64),
        (672, 255, 80),
    ] {
        let source = format!(r#"kernel "k" block {block} 1 1 max_registers {asked} body {{}}"#);
        let ptx = oldest(&crate::verify::parse(&source).unwrap());
        assert!(ptx.contains(&format!(".maxnreg {printed}\n")), "{ptx}");
    }
}
