//! Writes the Rust emitter's code for each file of `kernels/` and for some random kernels, so that
//! the tests run on the CPU what a user's kernels run.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use sarek_core::target::Target;
use sarek_core::verify::{self, Verified};
use sarek_core::{pipeline, testing, text};

const RANDOM_KERNELS: u64 = 32;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=kernels");
    let mut paths = fs::read_dir("kernels")?
        .map(|entry| Ok(entry?.path()))
        .collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();
    let mut kernels = Vec::new();
    for path in paths {
        let parsed = verify::parse(&fs::read_to_string(&path)?);
        kernels.push(parsed.map_err(|error| format!("{}: {error}", path.display()))?);
    }
    let random = |seed| testing::generate(seed, testing::Options::default()).kernel;
    kernels.extend((0..RANDOM_KERNELS).map(random));

    let row = |kernel: &Verified| {
        let name = &kernel.signature.name;
        let ir = text::print(kernel);
        format!(
            "({name:?}, {ir:?}, {}),\n",
            pipeline::lower(kernel, &Target::HOST).rust()
        )
    };
    let rows: String = kernels.iter().map(row).collect();
    let code = format!(
        "pub const RANDOM_KERNELS: u64 = {RANDOM_KERNELS};\n\
         static KERNELS: &[(&str, &str, rt::Entry)] = &[\n{rows}];\n"
    );
    let path = PathBuf::from(env::var("OUT_DIR")?).join("kernels.rs");
    Ok(fs::write(path, code)?)
}
