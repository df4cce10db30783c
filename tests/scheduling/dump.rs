//! What `SAREK_DUMP` writes, for plain, generic and fused kernels.

use std::fs;
use std::path::PathBuf;

use sarek::prelude::*;

use crate::{child, kernels, on_each_device, on_each_gpu, warm_up};

#[device]
#[derive(Clone, Copy)]
struct Item {
    tag: u8,
    weight: f32,
}

#[kernel(block = 4, instances(N = [2, 3]))]
fn weigh<const N: usize>(by: (f32, u8), items: &mut [Item], #[shared] spare: &mut [u16]) {
    spare[0] = 1;
    items[grid_dim().x].weight = by.0 * N as f32;
}

const LAYOUT: &str = "\
Kernel `weigh`, in blocks of 4 x 1 x 1 threads

Argument block: 24 bytes, 16 of them declared, in push constants under Vulkan
  offset  type  holds
       0  u32   the length of `items`
       4  f32   scalar 0 of `by`
       8  u32   scalar 1 of `by`
      12  u32   the length of `spare`
      16  u32   the bytes before the view in binding 0
      20  u32   the grid's blocks along x

Bindings of set 0, and the offsets of their addresses under CUDA
  number  CUDA  holds
       0    24  `items`: `Item` elements, written
       1    32  the report of faults and prints

`Item`: 8 bytes, aligned to 4
  offset  type
       0  `u8`
       4  `f32`

Shared memory: 0 bytes in fixed arrays
  1 `u16` for each element of `spare`, in all as many as specialization constant 0
";

#[test]
#[ignore = "the other tests run it in a process of its own"]
fn use_kernels() {
    weigh::<2>::compiled().signature();
    weigh::<3>::compiled().signature();
    on_each_device(|gpu| {
        let x = gpu.zeros(256)?;
        let mut a = gpu.zeros(256)?;
        let mut b = gpu.zeros(8)?;
        warm_up(gpu, || {
            kernels::add::launch(gpu, Grid::threads(8), 1, &x, &mut a)?;
            kernels::stride::launch(gpu, Grid::threads(8), &mut b)?;
            gpu.sync()
        })
    });
}

/// A path that nothing has yet.
fn scratch(name: &str) -> PathBuf {
    std::env::temp_dir().join(format!("sarek-{name}-{}", std::process::id()))
}

/// What the kernels' process says on standard error.
fn dump_to(folder: &std::path::Path) -> String {
    let variables = [("SAREK_DUMP", folder.to_str().unwrap())];
    let output = child("dump::use_kernels", &variables);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn each_instance_and_fused_kernel_has_its_files() {
    let parent = scratch("dump");
    let folder = parent.join("new");
    assert!(!dump_to(&folder).contains("sarek: "));
    let read = |label: &str, extension: &str| {
        let mut files = fs::read_dir(&folder).unwrap().map(|file| file.unwrap());
        let wanted = files.find(|file| {
            let name = file.file_name().into_string().unwrap();
            name.rsplit_once('-').unwrap().0 == label && name.ends_with(extension)
        });
        fs::read(wanted.expect(label).path()).unwrap()
    };
    let text = |label, extension| String::from_utf8(read(label, extension)).unwrap();

    for (label, kernel) in [
        ("weigh-2", weigh::<2>::compiled()),
        ("weigh-3", weigh::<3>::compiled()),
    ] {
        assert_eq!(text(label, ".layout"), LAYOUT);
        assert_eq!(text(label, ".ir"), kernel.ir());
        assert_eq!(text(label, ".ptx"), kernel.ptx());
        assert_eq!(text(label, ".comp"), kernel.glsl());
        let spirv = kernel.spirv().iter().flat_map(|word| word.to_le_bytes());
        assert_eq!(read(label, ".spv"), Vec::from_iter(spirv));
    }
    assert!(text("weigh-2", ".ptx").contains(".file 1 \"tests/scheduling/dump.rs\"\n"));
    let proven = kernels::add::compiled().proven_ir();
    assert_eq!(Some(&*text("add-proven", ".ir")), proven);

    on_each_gpu(|gpu| {
        let fused = "add-stride-fused";
        assert!(text(fused, ".layout").contains("`member_1_size`"));
        let is_cuda = gpu.backend() == sarek::Backend::Cuda;
        let code = read(fused, if is_cuda { ".ptx" } else { ".spv" });
        assert!(String::from_utf8_lossy(&code).contains("tests/scheduling/kernels.rs"));
        Ok(())
    });
    fs::remove_dir_all(parent).unwrap();
}

#[test]
fn a_folder_that_cannot_be_written_is_named_once_and_the_program_goes_on() {
    let file = scratch("file");
    fs::write(&file, "").unwrap();
    let said = dump_to(&file);
    fs::remove_file(&file).unwrap();
    let warning = format!(
        "sarek: SAREK_DUMP cannot write to the folder `{}`: it is a file\n",
        file.display()
    );
    assert_eq!(said.matches(&warning).count(), 1, "{said}");
}
