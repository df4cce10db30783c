//! Saves each kernel that fails under Vulkan, with its arguments, as a case for `sarek-reduce` in the
//! folder that `SAREK_GENERATED_KEEP` names.

use std::path::{Path, PathBuf};
use std::{env, fs};

use sarek::{Backend, Device};

use crate::Batch;
use crate::oracle::Expected;

/// One file for each variant of a kernel. The files are written before the kernel runs, since a driver
/// may crash the process.
pub struct Evidence(Vec<PathBuf>);

impl Evidence {
    pub fn write(device: &Device, batch: &Batch, calls: &[Expected]) -> Self {
        let folder = env::var_os("SAREK_GENERATED_KEEP");
        let Some(folder) = folder.filter(|_| device.backend() == Backend::Vulkan) else {
            return Self(Vec::new());
        };
        let line = |call: &Expected| {
            let [a, b, c, function] = call.case;
            format!("call {a:x} {b:x} {c:x} {function:x}\n")
        };
        let calls: String = calls.iter().map(line).collect();
        let kernel = (batch.compiled)();
        let seed = batch.functions[0].seed;
        let write = |(variant, ir): (&str, Option<&str>)| {
            let path = Path::new(&folder).join(format!("{seed}{variant}.case"));
            let text = calls.clone() + ir?;
            fs::create_dir_all(&folder)
                .and_then(|()| fs::write(&path, text))
                .unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
            Some(path)
        };
        let variants = [("", Some(kernel.ir())), ("-proven", kernel.proven_ir())];
        Self(variants.into_iter().filter_map(write).collect())
    }

    pub fn discard(self) {
        for path in self.0 {
            fs::remove_file(path).expect("the file was just written");
        }
    }
}
