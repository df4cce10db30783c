//! Writes a kernel's code and layout to the folder that `SAREK_DUMP` names, as `saxpy-HASH.ptx` and so on.
//! A folder that cannot be written costs one line on standard error, and the launch goes on.

mod layout;

use std::io::{self, Write};
use std::path::Path;
use std::sync::Once;
use std::{env, fs};

use crate::kernel::compiled::GpuCode;
use crate::kernel::{Compiled, LaunchPlan};

/// The most characters of a kernel's name, and of its label, that go into a file's name.
const MAX_NAME: usize = 64;

/// `label` tells the kernel from the others of its name.
pub(crate) fn on_request(compiled: &Compiled, plan: &LaunchPlan, label: &str) {
    in_folder(&|folder| write(compiled, plan, label, folder));
}

/// Writes the PTX that a device runs in place of the embedded PTX.
#[cfg(feature = "cuda")]
pub(crate) fn device_ptx_on_request(
    plan: &LaunchPlan,
    arch: sarek_core::target::CudaArch,
    ptx: &str,
) {
    let name = || format!("{}.ptx", stem(plan.name(), &arch.to_string(), plan.id));
    in_folder(&|folder| fs::write(folder.join(name()), ptx));
}

/// Calls `write` on the folder that `SAREK_DUMP` names, if it names one.
fn in_folder(write: &dyn Fn(&Path) -> io::Result<()>) {
    static WARNING: Once = Once::new();
    let Some(folder) = env::var_os("SAREK_DUMP").filter(|folder| !folder.is_empty()) else {
        return;
    };
    let folder = Path::new(&folder);
    if let Err(error) = create(folder).and_then(|()| write(folder)) {
        let folder = folder.display();
        let line = format!("sarek: SAREK_DUMP cannot write to the folder `{folder}`: {error}");
        WARNING.call_once(|| _ = writeln!(io::stderr(), "{line}"));
    }
}

fn create(folder: &Path) -> io::Result<()> {
    if folder.is_file() {
        return Err(io::Error::other("it is a file"));
    }
    fs::create_dir_all(folder)
}

fn write(compiled: &Compiled, plan: &LaunchPlan, label: &str, folder: &Path) -> io::Result<()> {
    let stem = stem(plan.name(), label, plan.id);
    let layout = layout::describe(plan);
    let code = match &compiled.code {
        Some(code) => code,
        None => &GpuCode::for_any_gpu(&plan.kernel).map_err(io::Error::other)?,
    };
    let spirv = code.spirv.iter().flat_map(|word| word.to_le_bytes());
    let files = [
        ("ir", compiled.ir().as_bytes()),
        ("layout", layout.as_bytes()),
        ("ptx", code.ptx.as_bytes()),
        ("comp", code.glsl.as_bytes()),
        ("spv", &Vec::from_iter(spirv)),
    ];
    // A fused kernel has code for one back end only.
    let mut files = files.into_iter().filter(|file| !file.1.is_empty());
    files.try_for_each(|(extension, contents)| {
        fs::write(folder.join(format!("{stem}.{extension}")), contents)
    })
}

/// The words of the name and the label, then the id, with `-` between them.
fn stem(name: &str, label: &str, id: u64) -> String {
    let is_break = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    let [name, label] = [name, label].map(|text| String::from_iter(text.chars().take(MAX_NAME)));
    let id = format!("{id:016x}");
    let texts = [&name, &label, &id].into_iter();
    let words = texts.flat_map(|text| text.split(is_break));
    Vec::from_iter(words.filter(|word| !word.is_empty())).join("-")
}

#[test]
fn a_name_cannot_leave_the_folder_or_outgrow_a_file_name() {
    let odd = stem("../a_b\n/", "[f32; 4], \\ö", 0xab);
    assert_eq!(odd, "a_b-f32-4-00000000000000ab");
    assert_eq!(stem("", "", 1), "0000000000000001");
    let long = "x".repeat(1000);
    assert_eq!(stem(&long, &long, 1).len(), 146);
}
