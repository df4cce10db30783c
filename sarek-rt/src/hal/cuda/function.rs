//! Has the driver compile a kernel's PTX. Never launches it.

use std::ffi::{CStr, CString, c_int, c_uint, c_void};
use std::ptr;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use sarek_core::emit::ptx;
use sarek_core::target::Target;

use super::context::Context;
use super::driver::Called;
use super::sys;
use crate::base::{Error, Result};
use crate::kernel::Compiled;

const LOG_BYTES: usize = 16 << 10;
const SHARED_LIMIT: c_uint = sys::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;

/// Keeps the PTX's source lines for sanitizers and profilers. The machine code is the same.
const LINES: c_uint = sys::CU_JIT_GENERATE_LINE_INFO;

/// A kernel's entry in a context. Its methods need that context to be current.
pub(super) struct Function {
    context: Context,
    module: sys::CUmodule,
    pub handle: sys::CUfunction,
    /// Where in the block each binding's address goes.
    pub addresses: Vec<usize>,
    /// The launch-sized shared memory that it may use so far.
    shared_bytes: AtomicU32,
}

// SAFETY: the driver's handles belong to no thread.
unsafe impl Send for Function {}

// SAFETY: as above.
unsafe impl Sync for Function {}

impl Drop for Function {
    fn drop(&mut self) {
        if self.context.enter().is_ok() {
            // SAFETY: the context is current, and queued work has finished with the module.
            let _ = unsafe { sys::cuModuleUnload(self.module) };
        }
    }
}

/// An option that is a number is passed in place of a pointer.
fn number(value: usize) -> *mut c_void {
    ptr::without_provenance_mut(value)
}

/// The module, or the driver's error and its compiler's log.
fn compile(ptx: &str) -> Result<sys::CUmodule, String> {
    let ptx = CString::new(ptx).map_err(|error| error.to_string())?;
    let (mut module, mut log) = (ptr::null_mut(), vec![0u8; LOG_BYTES]);
    let mut options = [
        sys::CU_JIT_ERROR_LOG_BUFFER,
        sys::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        LINES,
    ];
    let mut values = [log.as_mut_ptr().cast(), number(LOG_BYTES - 1), number(1)];
    let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
    // SAFETY: the text ends in a zero byte, both arrays have three entries, and the log has room.
    let loaded =
        unsafe { sys::cuModuleLoadDataEx(&mut module, ptx.as_ptr().cast(), 3, options, values) };
    loaded.called("cuModuleLoadDataEx").map_err(|error| {
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default();
        format!("{error}\n{}", log.to_string_lossy())
            .trim_end()
            .to_owned()
    })?;
    Ok(module)
}

/// The module, by way of the driver's linker. Loading PTX holds the context's lock while it compiles,
/// and linking does not.
fn link(ptx: &str) -> Option<sys::CUmodule> {
    let (ptx, kind) = (CString::new(ptx).ok()?, sys::CU_JIT_INPUT_PTX);
    let (text, len) = (ptx.as_ptr().cast_mut().cast(), ptx.count_bytes() + 1);
    let (mut state, mut cubin, mut size, mut module) =
        (ptr::null_mut(), ptr::null_mut(), 0, ptr::null_mut());
    let (mut option, mut value) = (LINES, number(1));
    // SAFETY: the text is only read, the option outlasts the state, and the cubin lasts until that
    // is destroyed.
    unsafe {
        sys::cuLinkCreate_v2(1, &raw mut option, &raw mut value, &mut state)
            .result()
            .ok()?;
        let loaded = sys::cuLinkAddData_v2(
            state,
            kind,
            text,
            len,
            c"fused".as_ptr(),
            0,
            ptr::null_mut(),
            ptr::null_mut(),
        )
        .result()
        .and_then(|()| sys::cuLinkComplete(state, &mut cubin, &mut size).result())
        .and_then(|()| sys::cuModuleLoadData(&mut module, cubin).result());
        let _ = sys::cuLinkDestroy(state);
        loaded.ok().map(|()| module)
    }
}

/// Has the driver load its compiler, which it skips while every kernel is in its cache. Loaded by a
/// background build, the compiler would be torn down before Sarek heard of an exit.
pub(super) fn load_compiler() {
    let mut state = ptr::null_mut();
    // SAFETY: there are no options, and the state is destroyed only if it was made.
    unsafe {
        let made = sys::cuLinkCreate_v2(0, ptr::null_mut(), ptr::null_mut(), &mut state);
        if made.result().is_ok() {
            let _ = sys::cuLinkDestroy(state);
        }
    }
}

impl Function {
    /// Compiles for the device, or for the embedded target if the driver refuses that.
    pub fn load(kernel: &Compiled, context: Context) -> Result<Self> {
        let name = kernel.plan().name();
        let arch = context.card.arch;
        let text = match kernel.lower_if_unsuited(&Target::cuda(arch)) {
            Some(lowered) => lowered.ptx(),
            None => ptx::retarget(kernel.ptx(), arch),
        };
        let module = compile(&text)
            .or_else(|log| compile(kernel.ptx()).map_err(|_| Error::build(name, log)))?;
        Self::new(kernel, context, module)
    }

    /// Compiles a kernel whose PTX was made for this device, while other threads go on launching.
    pub fn load_aside(kernel: &Compiled, context: Context) -> Result<Self> {
        let module = link(kernel.ptx()).map_or_else(|| compile(kernel.ptx()), Ok);
        Self::new(
            kernel,
            context,
            module.map_err(|log| Error::build(kernel.plan().name(), log))?,
        )
    }

    fn new(kernel: &Compiled, context: Context, module: sys::CUmodule) -> Result<Self> {
        let entry = CString::new(ptx::entry_name(kernel.signature()));
        let entry = entry.expect("an entry's name is an identifier");
        let (mut handle, mut shared_bytes) = (ptr::null_mut(), 0);
        // SAFETY: the module is loaded, and is unloaded only if nothing will use it.
        unsafe {
            sys::cuModuleGetFunction(&mut handle, module, entry.as_ptr())
                .called("cuModuleGetFunction")
                .and_then(|()| {
                    sys::cuFuncGetAttribute(&mut shared_bytes, SHARED_LIMIT, handle)
                        .called("cuFuncGetAttribute")
                })
                .inspect_err(|_| _ = sys::cuModuleUnload(module))?;
        }
        let layout = kernel.layout();
        let bindings = 0..layout.bindings().len() as u32;
        Ok(Self {
            context,
            module,
            handle,
            addresses: bindings
                .map(|at| layout.address_offset(at) as usize)
                .collect(),
            shared_bytes: AtomicU32::new(shared_bytes as u32),
        })
    }

    /// Opts in to this much launch-sized shared memory, if that is more than it may use so far.
    pub fn allow_shared(&self, bytes: u32) -> Result<()> {
        if bytes > self.shared_bytes.load(Relaxed) {
            // SAFETY: the function is loaded.
            unsafe { sys::cuFuncSetAttribute(self.handle, SHARED_LIMIT, bytes as c_int) }
                .called("cuFuncSetAttribute")?;
            self.shared_bytes.store(bytes, Relaxed);
        }
        Ok(())
    }
}
