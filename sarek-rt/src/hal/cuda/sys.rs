//! The part of CUDA's driver API that Sarek calls, under the names that `cuda.h` gives it.
//!
//! Every driver since CUDA 11.0 exports these functions, but for a few optional ones, so no toolkit
//! version is chosen at build time. cudarc needs one: its build script asks `nvcc`, and fails on any that it does not know.
#![allow(non_snake_case, reason = "the names are the driver's")]

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::{fmt, ptr};

use libloading::Library;
use once_cell::sync::OnceCell;

use crate::base::Result;

/// One of the driver's opaque pointers.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub(crate) struct Handle(pub *mut c_void);

// SAFETY: the driver's objects belong to no thread, and only the driver dereferences a handle.
unsafe impl Send for Handle {}

// SAFETY: as above.
unsafe impl Sync for Handle {}

pub(super) const NULL: Handle = Handle(ptr::null_mut());

pub(crate) type CUdevice = c_int;
pub(crate) type CUdeviceptr = u64;
pub(crate) type CUcontext = Handle;
pub(crate) type CUevent = Handle;
pub(crate) type CUfunction = Handle;
pub(crate) type CUgraph = Handle;
pub(crate) type CUgraphExec = Handle;
pub(crate) type CUkernel = Handle;
pub(crate) type CUlibrary = Handle;
pub(crate) type CUlinkState = Handle;
pub(crate) type CUmodule = Handle;
pub(crate) type CUstream = Handle;

/// Declares members of the driver's enumerations, and a test that compares them with cudarc's.
macro_rules! constants {
    ($($enumeration:ident { $($name:ident = $value:literal,)* })*) => {
        $($(pub(super) const $name: c_uint = $value;)*)*

        #[cfg(all(test, feature = "cudarc"))]
        #[test]
        fn the_constants_are_those_of_the_header() {
            $($(assert_eq!($name, cudarc::driver::sys::$enumeration::$name as c_uint);)*)*
        }
    };
}

constants! {
    CUresult {
        CUDA_SUCCESS = 0,
        CUDA_ERROR_OUT_OF_MEMORY = 2,
        CUDA_ERROR_NOT_READY = 600,
        CUDA_ERROR_LAUNCH_TIMEOUT = 702,
        CUDA_ERROR_NOT_SUPPORTED = 801,
    }
    CUdevice_attribute {
        CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1,
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X = 2,
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y = 3,
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z = 4,
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X = 5,
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y = 6,
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z = 7,
        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK = 8,
        CU_DEVICE_ATTRIBUTE_WARP_SIZE = 10,
        CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
        CU_DEVICE_ATTRIBUTE_INTEGRATED = 18,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
    }
    CUevent_flags {
        CU_EVENT_DEFAULT = 0,
        CU_EVENT_DISABLE_TIMING = 2,
    }
    CUfunction_attribute {
        CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3,
        CU_FUNC_ATTRIBUTE_NUM_REGS = 4,
        CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    }
    CUjit_option {
        CU_JIT_ERROR_LOG_BUFFER = 5,
        CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6,
        CU_JIT_GENERATE_LINE_INFO = 13,
    }
    CUjitInputType {
        CU_JIT_INPUT_PTX = 1,
    }
    CUlaunchAttributeID {
        CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION = 6,
    }
    CUtensorMapDataType {
        CU_TENSOR_MAP_DATA_TYPE_UINT8 = 0,
        CU_TENSOR_MAP_DATA_TYPE_UINT16 = 1,
        CU_TENSOR_MAP_DATA_TYPE_UINT32 = 2,
    }
    CUtensorMapFloatOOBfill {
        CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE = 0,
    }
    CUtensorMapInterleave {
        CU_TENSOR_MAP_INTERLEAVE_NONE = 0,
    }
    CUtensorMapL2promotion {
        CU_TENSOR_MAP_L2_PROMOTION_L2_128B = 2,
    }
    CUtensorMapSwizzle {
        CU_TENSOR_MAP_SWIZZLE_32B = 1,
        CU_TENSOR_MAP_SWIZZLE_64B = 2,
        CU_TENSOR_MAP_SWIZZLE_128B = 3,
    }
    CUstream_flags {
        CU_STREAM_NON_BLOCKING = 1,
    }
    CUstreamCaptureMode {
        CU_STREAM_CAPTURE_MODE_THREAD_LOCAL = 1,
        CU_STREAM_CAPTURE_MODE_RELAXED = 2,
    }
}

pub(super) const CU_MEMHOSTALLOC_PORTABLE: c_uint = 1;

#[repr(C)]
pub(super) struct CUlaunchAttribute {
    pub id: c_uint,
    /// A union, whose members start at its first byte.
    pub value: [u64; 8],
}

#[repr(C)]
pub(super) struct CUlaunchConfig {
    pub grid: [c_uint; 3],
    pub block: [c_uint; 3],
    pub shared_bytes: c_uint,
    pub stream: CUstream,
    pub attributes: *mut CUlaunchAttribute,
    pub attribute_count: c_uint,
}

/// What every function returns.
#[derive(Clone, Copy, PartialEq)]
#[must_use]
#[repr(transparent)]
pub(super) struct CUresult(pub c_uint);

impl CUresult {
    #[inline]
    pub fn result(self) -> Result<(), Self> {
        match self.0 {
            CUDA_SUCCESS => Ok(()),
            _ => Err(self),
        }
    }

    /// The toolkit's stub library, and a driver that is shutting down, describe nothing.
    fn text(self, ask: unsafe fn(Self, *mut *const c_char) -> Self) -> Option<String> {
        let mut text = ptr::null();
        // SAFETY: on success, the driver gives a string that lasts and ends in a zero byte.
        unsafe {
            ask(self, &mut text).result().ok()?;
            (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
        }
    }
}

impl fmt::Display for CUresult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.text(cuGetErrorName), self.text(cuGetErrorString)) {
            (Some(name), Some(text)) => write!(f, "{name} ({text})"),
            _ => write!(f, "CUDA error {}", self.0),
        }
    }
}

static FUNCTIONS: OnceCell<Functions> = OnceCell::new();

/// Declares the table of the driver's functions, and a function that calls each. An optional function
/// that the driver lacks returns `CUDA_ERROR_NOT_SUPPORTED`.
macro_rules! functions {
    (
        $(fn $name:ident($($parameter:ident: $ty:ty),*);)*
        optional { $(fn $optional:ident($($argument:ident: $argument_ty:ty),*);)* }
    ) => {
        struct Functions {
            $($name: unsafe extern "C" fn($($ty),*) -> CUresult,)*
            $($optional: Option<unsafe extern "C" fn($($argument_ty),*) -> CUresult>,)*
            _library: Library,
        }

        /// Finds every function in the driver's library, which then stays loaded.
        ///
        /// # Safety
        ///
        /// Whatever the library exports under these names is CUDA's.
        pub(super) unsafe fn load(library: Library) -> Result<(), libloading::Error> {
            let functions = Functions {
                // SAFETY: this is the function's signature in every version of CUDA.
                $($name: *unsafe { library.get(stringify!($name))? },)*
                // SAFETY: as above.
                $($optional: unsafe { library.get(stringify!($optional)) }.ok().map(|it| *it),)*
                _library: library,
            };
            FUNCTIONS.get_or_init(|| functions);
            Ok(())
        }

        $(
            #[inline]
            #[allow(clippy::too_many_arguments, reason = "the signature is the driver's")]
            pub(super) unsafe fn $name($($parameter: $ty),*) -> CUresult {
                let functions = FUNCTIONS.get().expect("the driver is loaded first");
                // SAFETY: the caller keeps the driver's contract.
                unsafe { (functions.$name)($($parameter),*) }
            }
        )*

        $(
            #[allow(clippy::too_many_arguments, reason = "the signature is the driver's")]
            pub(super) unsafe fn $optional($($argument: $argument_ty),*) -> CUresult {
                match FUNCTIONS.get().expect("the driver is loaded first").$optional {
                    // SAFETY: the caller keeps the driver's contract.
                    Some(function) => unsafe { function($($argument),*) },
                    None => CUresult(CUDA_ERROR_NOT_SUPPORTED),
                }
            }
        )*
    };
}

functions! {
    fn cuInit(flags: c_uint);
    fn cuDriverGetVersion(version: *mut c_int);
    fn cuGetErrorName(error: CUresult, name: *mut *const c_char);
    fn cuGetErrorString(error: CUresult, text: *mut *const c_char);

    fn cuDeviceGetCount(count: *mut c_int);
    fn cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
    fn cuDeviceGetName(name: *mut c_char, len: c_int, device: CUdevice);
    fn cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice);
    fn cuDeviceGetAttribute(value: *mut c_int, attribute: c_uint, device: CUdevice);
    fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    fn cuCtxGetCurrent(context: *mut CUcontext);
    fn cuCtxSetCurrent(context: CUcontext);

    fn cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize);
    fn cuMemFree_v2(address: CUdeviceptr);
    fn cuMemHostAlloc(start: *mut *mut c_void, bytes: usize, flags: c_uint);
    fn cuMemFreeHost(start: *mut c_void);
    fn cuMemcpyDtoDAsync_v2(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream);
    fn cuMemcpyDtoHAsync_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize, stream: CUstream);
    fn cuMemcpyHtoDAsync_v2(to: CUdeviceptr, from: *const c_void, bytes: usize, stream: CUstream);
    fn cuMemsetD8Async(to: CUdeviceptr, byte: u8, count: usize, stream: CUstream);
    fn cuMemsetD32Async(to: CUdeviceptr, word: c_uint, count: usize, stream: CUstream);

    fn cuStreamCreate(stream: *mut CUstream, flags: c_uint);
    fn cuStreamDestroy_v2(stream: CUstream);
    fn cuStreamSynchronize(stream: CUstream);
    fn cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint);
    fn cuStreamBeginCapture_v2(stream: CUstream, mode: c_uint);
    fn cuStreamEndCapture(stream: CUstream, graph: *mut CUgraph);
    fn cuThreadExchangeStreamCaptureMode(mode: *mut c_uint);

    fn cuEventCreate(event: *mut CUevent, flags: c_uint);
    fn cuEventDestroy_v2(event: CUevent);
    fn cuEventRecord(event: CUevent, stream: CUstream);
    fn cuEventQuery(event: CUevent);
    fn cuEventSynchronize(event: CUevent);
    fn cuEventElapsedTime(millis: *mut f32, start: CUevent, end: CUevent);

    fn cuGraphDestroy(graph: CUgraph);
    fn cuGraphInstantiate_v2(
        instance: *mut CUgraphExec, graph: CUgraph, failed_node: *mut *mut c_void,
        log: *mut c_char, log_bytes: usize
    );
    fn cuGraphExecDestroy(instance: CUgraphExec);
    fn cuGraphLaunch(instance: CUgraphExec, stream: CUstream);

    fn cuLinkCreate_v2(
        count: c_uint, options: *mut c_uint, values: *mut *mut c_void, state: *mut CUlinkState
    );
    fn cuLinkAddData_v2(
        state: CUlinkState, kind: c_uint, data: *mut c_void, bytes: usize, name: *const c_char,
        count: c_uint, options: *mut c_uint, values: *mut *mut c_void
    );
    fn cuLinkComplete(state: CUlinkState, cubin: *mut *mut c_void, bytes: *mut usize);
    fn cuLinkDestroy(state: CUlinkState);
    fn cuModuleLoadData(module: *mut CUmodule, image: *const c_void);
    fn cuModuleLoadDataEx(
        module: *mut CUmodule, image: *const c_void,
        count: c_uint, options: *mut c_uint, values: *mut *mut c_void
    );
    fn cuModuleUnload(module: CUmodule);
    fn cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    fn cuFuncGetAttribute(value: *mut c_int, attribute: c_uint, function: CUfunction);
    fn cuFuncSetAttribute(function: CUfunction, attribute: c_uint, value: c_int);
    fn cuLaunchKernel(
        function: CUfunction, x: c_uint, y: c_uint, z: c_uint,
        width: c_uint, height: c_uint, depth: c_uint, shared_bytes: c_uint,
        stream: CUstream, parameters: *mut *mut c_void, extra: *mut *mut c_void
    );

    // CUDA 12.0 added these.
    optional {
        fn cuLibraryLoadData(
            library: *mut CUlibrary, code: *const c_void,
            jit_options: *mut c_uint, jit_values: *mut *mut c_void, jit_count: c_uint,
            options: *mut c_uint, values: *mut *mut c_void, count: c_uint
        );
        fn cuLibraryUnload(library: CUlibrary);
        fn cuLibraryGetKernel(kernel: *mut CUkernel, library: CUlibrary, name: *const c_char);
        fn cuKernelGetFunction(function: *mut CUfunction, kernel: CUkernel);
        fn cuLaunchKernelEx(
            config: *const CUlaunchConfig, function: CUfunction,
            parameters: *mut *mut c_void, extra: *mut *mut c_void
        );
        fn cuTensorMapEncodeTiled(
            map: *mut c_void, ty: c_uint, rank: u32, address: *mut c_void,
            extents: *const u64, strides: *const u64, sides: *const u32, steps: *const u32,
            interleave: c_uint, swizzle: c_uint, promotion: c_uint, fill: c_uint
        );
    }
}
