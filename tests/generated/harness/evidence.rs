//! Leaves each kernel that fails under Vulkan in the folder that `SAREK_GENERATED_KEEP` names, as a
//! case for `sarek-reduce`. Never judges a result.

use std::path::{Path, PathBuf};
use std::{env, fs};

use sarek::{Backend, Device};

use crate::Batch;
use crate::oracle::Expected;

/// The file of each form of a kernel. They are written before the kernel runs, since a driver may end the process.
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
        let (kernel, seed) = ((batch.compiled)(), batch.functions[0].seed);
        let write = |(form, ir): (&str, Option<&str>)| {
            let path = Path::new(&folder).join(format!("{seed}{form}.case"));
            let text = calls.clone() + ir?;
            fs::create_dir_all(&folder)
                .and_then(|()| fs::write(&path, text))
                .unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
            Some(path)
        };
        let forms = [("", Some(kernel.ir())), ("-proven", kernel.proven_ir())];
        Self(forms.into_iter().filter_map(write).collect())
    }

    pub fn discard(self) {
        for path in self.0 {
            fs::remove_file(path).expect("the file was just written");
        }
    }
}
