//! Writes a kernel's code to the folder that `SAREK_DUMP` names.

use std::path::Path;
use std::{env, fs, io};

use crate::Compiled;

/// The most characters of a kernel's name that go into a file's.
const MAX_NAME: usize = 64;

/// A failure is told on standard error, since the launch itself can go on.
pub(crate) fn on_request(compiled: &Compiled, name: &str, id: u64) {
    let Some(folder) = env::var_os("SAREK_DUMP").filter(|folder| !folder.is_empty()) else {
        return;
    };
    let folder = Path::new(&folder);
    if let Err(error) = write(compiled, folder, name, id) {
        eprintln!(
            "sarek: SAREK_DUMP cannot write to {}: {error}",
            folder.display()
        );
    }
}

fn write(compiled: &Compiled, folder: &Path, name: &str, id: u64) -> io::Result<()> {
    let inert = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    let name: String = name.chars().take(MAX_NAME).map(inert).collect();
    let spirv: Vec<_> = compiled
        .spirv()
        .iter()
        .flat_map(|word| word.to_le_bytes())
        .collect();
    let files = [
        ("ir", compiled.ir().as_bytes()),
        ("ptx", compiled.ptx().as_bytes()),
        ("comp", compiled.glsl().as_bytes()),
        ("spv", &spirv),
    ];
    fs::create_dir_all(folder)?;
    // A fused kernel has code for one back end only.
    let mut files = files.into_iter().filter(|file| !file.1.is_empty());
    files.try_for_each(|(extension, contents)| {
        fs::write(
            folder.join(format!("{name}-{id:016x}.{extension}")),
            contents,
        )
    })
}
