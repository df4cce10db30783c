//! Has the driver compile a kernel's PTX, and finds its entry point.
//!
//! | Route | Other threads' launches meanwhile | Code | Used for |
//! |---|---|---|---|
//! | `cuLibraryLoadData` | go on | whole-program | every build, since CUDA 12 |
//! | `cuModuleLoadDataEx` | stall, since it holds the context's lock | the same | first builds before CUDA 12, and the log of a build that fails |
//! | the linker | go on | relocatable, which often takes more registers | background builds, before CUDA 12 |
//!
//! By any route, the driver lets the queued kernels finish before it loads or unloads code, and holds
//! new launches back until then.

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::ptr::{self, null_mut};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use sarek_core::emit::ptx;
use sarek_core::ir::Kernel;
use sarek_core::layout::SharedLayout;
use sarek_core::legalize::TensorMap;

use super::{Called, Context, sys};
use crate::base::{Error, Result};
use crate::hal::{Footprint, OpenDevice, Program};
use crate::kernel::{Compiled, Explainer, dump};

const LOG_BYTES: usize = 16 << 10;
const SHARED_LIMIT: c_uint = sys::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;

/// Keeps the PTX's source lines for sanitizers and profilers. The machine code is the same.
const LINES: c_uint = sys::CU_JIT_GENERATE_LINE_INFO;

/// What holds a function's code.
#[derive(Clone, Copy)]
enum Image {
    Module(sys::CUmodule),
    Library(sys::CUlibrary),
}

impl Image {
    /// # Safety
    ///
    /// The image is loaded, and its context is current.
    unsafe fn entry(self, name: &CStr) -> Result<sys::CUfunction> {
        let [mut kernel, mut function] = [sys::NULL; 2];
        // SAFETY: the caller's contract is the same.
        unsafe {
            match self {
                Self::Module(module) => {
                    sys::cuModuleGetFunction(&mut function, module, name.as_ptr())
                        .called("cuModuleGetFunction")?
                }
                Self::Library(library) => {
                    sys::cuLibraryGetKernel(&mut kernel, library, name.as_ptr())
                        .called("cuLibraryGetKernel")?;
                    // This puts the code on the device, so that no launch has to.
                    sys::cuKernelGetFunction(&mut function, kernel)
                        .called("cuKernelGetFunction")?;
                }
            }
        }
        Ok(function)
    }
}

/// What a launch gives a kernel beside its arguments. Lowering tiles changes all of it.
#[derive(Clone)]
pub(super) struct Shape {
    pub block: [u32; 3],
    /// The bytes of fixed arrays that the module leaves to the launch.
    pub overflow_bytes: u32,
    pub tensor_maps: Vec<TensorMap>,
}

impl Shape {
    fn of(kernel: &Kernel, tensor_maps: &[TensorMap]) -> Self {
        Self {
            block: kernel.signature.block,
            overflow_bytes: SharedLayout::of(kernel).overflow_bytes as u32,
            tensor_maps: tensor_maps.into(),
        }
    }
}

/// A kernel's entry in a context. Its methods need that context to be current.
pub(super) struct Function {
    context: Context,
    image: Image,
    pub handle: sys::CUfunction,
    /// Where in the block each binding's address goes.
    pub addresses: Vec<usize>,
    pub shape: Shape,
    /// The launch-sized shared memory that it may use so far.
    shared_bytes: AtomicU32,
}

impl Program for Function {
    fn footprint(&self) -> Option<Footprint> {
        self.context.enter().ok()?;
        Some(Footprint {
            registers: self.attribute(sys::CU_FUNC_ATTRIBUTE_NUM_REGS).ok()?,
            local_bytes: self
                .attribute(sys::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)
                .ok()?,
        })
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        // In this thread's default mode, unloading would fail a graph that other code is capturing.
        let mut mode = sys::CU_STREAM_CAPTURE_MODE_RELAXED;
        // SAFETY: the context is current, and queued work has finished with the image.
        self.context.release(|| unsafe {
            let _ = sys::cuThreadExchangeStreamCaptureMode(&mut mode);
            let _ = match self.image {
                Image::Module(module) => sys::cuModuleUnload(module),
                Image::Library(library) => sys::cuLibraryUnload(library),
            };
            sys::cuThreadExchangeStreamCaptureMode(&mut mode)
        });
    }
}

/// An option that is a number is passed in place of a pointer.
fn number(value: usize) -> *mut c_void {
    ptr::without_provenance_mut(value)
}

/// The module, or the driver's error and its compiler's log.
fn compile(ptx: &str) -> Result<sys::CUmodule, String> {
    let ptx = CString::new(ptx).map_err(|error| error.to_string())?;
    let mut module = sys::NULL;
    let mut log = vec![0u8; LOG_BYTES];
    let mut options = [
        sys::CU_JIT_ERROR_LOG_BUFFER,
        sys::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        LINES,
    ];
    let mut values = [log.as_mut_ptr().cast(), number(LOG_BYTES - 1), number(1)];
    let options = options.as_mut_ptr();
    let values = values.as_mut_ptr();
    // SAFETY: the text ends in a zero byte, both arrays have three entries, and the log has room.
    let loaded =
        unsafe { sys::cuModuleLoadDataEx(&mut module, ptx.as_ptr().cast(), 3, options, values) };
    loaded.called("cuModuleLoadDataEx").map_err(|error| {
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default();
        let text = format!("{error}\n{}", log.to_string_lossy());
        text.trim_end().to_owned()
    })?;
    Ok(module)
}

/// The code as a library, if the driver has those.
fn load_library(ptx: &str) -> Option<Image> {
    let ptx = CString::new(ptx).ok()?;
    let mut library = sys::NULL;
    let mut options = [LINES];
    let mut values = [number(1)];
    let text = ptx.as_ptr().cast();
    let options = options.as_mut_ptr();
    let values = values.as_mut_ptr();
    // SAFETY: the text ends in a zero byte and is copied, and both arrays have one entry.
    let loaded = unsafe {
        sys::cuLibraryLoadData(
            &mut library,
            text,
            options,
            values,
            1,
            null_mut(),
            null_mut(),
            0,
        )
    };
    loaded.result().ok().map(|()| Image::Library(library))
}

/// The code as a module, by way of the driver's linker.
fn link(ptx: &str) -> Option<Image> {
    const NAME: *const c_char = c"sarek".as_ptr();
    let ptx = CString::new(ptx).ok()?;
    let text = ptx.as_ptr().cast_mut().cast();
    let len = ptx.count_bytes() + 1;
    let mut options = [LINES];
    let mut values = [number(1)];
    let [mut state, mut module] = [sys::NULL; 2];
    let mut cubin = null_mut();
    // SAFETY: the text is only read, the options outlast the state, and the cubin lasts until the
    // state is destroyed.
    unsafe {
        let made = sys::cuLinkCreate_v2(1, options.as_mut_ptr(), values.as_mut_ptr(), &mut state);
        made.result().ok()?;
        let kind = sys::CU_JIT_INPUT_PTX;
        let loaded = sys::cuLinkAddData_v2(state, kind, text, len, NAME, 0, null_mut(), null_mut())
            .result()
            .and_then(|()| sys::cuLinkComplete(state, &mut cubin, &mut 0).result())
            .and_then(|()| sys::cuModuleLoadData(&mut module, cubin).result());
        let _ = sys::cuLinkDestroy(state);
        loaded.ok().map(|()| Image::Module(module))
    }
}

/// Has the driver load its compiler, which it skips while every kernel is in its cache. Loaded by a
/// background build, the compiler would be torn down before Sarek's exit handler ran.
pub(super) fn load_compiler() {
    let mut state = sys::NULL;
    // SAFETY: there are no options, and the state is destroyed only if it was made.
    unsafe {
        let made = sys::cuLinkCreate_v2(0, null_mut(), null_mut(), &mut state);
        if made.result().is_ok() {
            let _ = sys::cuLinkDestroy(state);
        }
    }
}

impl Function {
    /// Compiles for the device, or for the embedded target if the driver refuses that.
    pub fn load(kernel: &Compiled, context: Context) -> Result<Self> {
        let plan = kernel.plan();
        let lowered = kernel.lower_if_unsuited(&context.target());
        let (text, shape) = match &lowered {
            Some(lowered) => (
                lowered.ptx(),
                Shape::of(&lowered.kernel, &lowered.tensor_maps),
            ),
            None => (
                ptx::retarget(kernel.ptx(), context.card.arch),
                Shape::of(&plan.kernel, &[]),
            ),
        };
        if plan.has_tiles && shape.block == plan.kernel.signature.block {
            let explainer = Explainer::from_env().unwrap_or_default();
            explainer.say([&**plan], || "no producer warps fetch its tiles");
        }
        if lowered.is_some() {
            dump::device_ptx_on_request(plan, context.card.arch, &text);
        }
        let new = |image| Self::new(kernel, context, image, shape.clone());
        // The driver may compile a library only when its entry is asked for, and refuse it then.
        if let Some(image) = load_library(&text)
            && let Ok(function) = new(image)
        {
            return Ok(function);
        }
        if kernel.is_for_one_device
            && let Some(image) = link(&text)
        {
            return new(image);
        }
        let embedded = |log| match plan.has_tiles {
            true => Err(log),
            false => compile(kernel.ptx()).or(Err(log)),
        };
        let module = compile(&text).or_else(embedded);
        new(Image::Module(
            module.map_err(|log| Error::build(plan.name(), log))?,
        ))
    }

    fn new(kernel: &Compiled, context: Context, image: Image, shape: Shape) -> Result<Self> {
        let entry = CString::new(ptx::entry_name(kernel.signature()));
        let entry = entry.expect("an entry's name is an identifier");
        let layout = kernel.layout();
        let bindings = 0..layout.bindings().len() as u32;
        let addresses = bindings.map(|at| layout.address_offset(at) as usize);
        // From here on, a failure drops the function, which unloads the image.
        let mut function = Self {
            context,
            image,
            handle: sys::NULL,
            addresses: addresses.collect(),
            shape,
            shared_bytes: AtomicU32::new(0),
        };
        // SAFETY: the image is loaded, and the context is current.
        function.handle = unsafe { image.entry(&entry)? };
        function.shared_bytes = function.attribute(SHARED_LIMIT)?.into();
        Ok(function)
    }

    fn attribute(&self, attribute: c_uint) -> Result<u32> {
        let mut value = 0;
        // SAFETY: the function is loaded.
        unsafe { sys::cuFuncGetAttribute(&mut value, attribute, self.handle) }
            .called("cuFuncGetAttribute")?;
        Ok(value as u32)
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
