//! The CUDA baselines, through cudarc's thinnest layer: one driver call each, and no checks.
//!
//! Only one thread runs, and Sarek uses the same context, so that stays current. Allocations last
//! until the process ends.

use std::ffi::{CString, c_void};

use anyhow::Result;
use cudarc::driver::result::{self, stream::StreamKind};
use cudarc::driver::sys::{self, CUdeviceptr, CUfunction, CUstream};
use sarek::layout::report;
use sarek_core::emit::ptx;

use crate::launches::{self, LEN, Launcher};
use crate::transfers::{Mover, Transfer};

/// Makes the first device's primary context current, and a stream in it.
fn stream() -> Result<CUstream> {
    // SAFETY: the driver gave each handle.
    unsafe { result::ctx::set_current(result::primary_ctx::retain(result::device::get(0)?)?)? };
    Ok(result::stream::create(StreamKind::NonBlocking)?)
}

fn zeros(len: usize) -> Result<CUdeviceptr> {
    // SAFETY: the context is current, and the bytes that are set are the allocation's own.
    unsafe {
        let address = result::malloc_sync(4 * len)?;
        result::memset_d8_sync(address, 0, 4 * len)?;
        result::ctx::synchronize()?;
        Ok(address)
    }
}

/// A kernel, with pointers to its parameters and to `step` among them.
struct Prepared {
    function: CUfunction,
    params: Vec<*mut c_void>,
    step: *mut u32,
}

pub struct Launches {
    stream: CUstream,
    kernels: Vec<Prepared>,
    output: CUdeviceptr,
}

impl Launches {
    pub fn new() -> Result<Self> {
        let stream = stream()?;
        let buffers = [zeros(LEN)?, zeros(LEN)?];
        let report = zeros(report::LOG as usize)?;
        let mut kernels = Vec::new();
        for (at, kernel) in launches::kernels().into_iter().enumerate() {
            let (mut block, step) = launches::block();
            let layout = kernel.layout();
            let mut offsets: Vec<_> = layout.fields().iter().map(|field| field.offset).collect();
            for (binding, address) in (0..).zip([buffers[at], buffers[1 - at], report]) {
                let offset = layout.address_offset(binding);
                block[offset as usize..][..8].copy_from_slice(&address.to_ne_bytes());
                offsets.push(offset);
            }
            let block = block.leak().as_mut_ptr();
            let code = CString::new(kernel.ptx())?;
            let entry = CString::new(ptx::entry_name(kernel.signature()))?;
            // SAFETY: the context is current, and the text ends in a zero byte.
            let function = unsafe {
                result::module::get_function(
                    result::module::load_data(code.as_ptr().cast())?,
                    entry,
                )?
            };
            let param = |offset: u32| block.wrapping_add(offset as usize).cast();
            kernels.push(Prepared {
                function,
                params: offsets.into_iter().map(param).collect(),
                step: block.wrapping_add(step).cast(),
            });
        }
        let output = buffers[1];
        Ok(Self {
            stream,
            kernels,
            output,
        })
    }
}

impl Launcher for Launches {
    fn launch(&mut self, kernel: usize, step: u32) -> Result<()> {
        let kernel = &mut self.kernels[kernel];
        let block = (LEN as u32, 1, 1);
        // SAFETY: the parameters are the entry's own, and describe live buffers.
        unsafe {
            kernel.step.write_unaligned(step);
            result::launch_kernel(
                kernel.function,
                (1, 1, 1),
                block,
                0,
                self.stream,
                &mut kernel.params,
            )?;
        }
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        // SAFETY: the stream is live.
        Ok(unsafe { result::stream::synchronize(self.stream) }?)
    }

    fn output(&mut self) -> Result<Vec<u32>> {
        let mut values = vec![0; LEN];
        // SAFETY: the buffer has as many elements.
        unsafe { result::memcpy_dtoh_sync(&mut values, self.output)? };
        Ok(values)
    }
}

/// Its copies are the driver calls that `cudaMemcpy` makes.
pub struct Transfers {
    stream: CUstream,
    buffers: [CUdeviceptr; 2],
    pinned: &'static mut [u32],
    pageable: Vec<u32>,
}

impl Transfers {
    pub fn new(len: usize) -> Result<Self> {
        let stream = stream()?;
        // SAFETY: the context is current, and the allocation is zeroed and never freed.
        let pinned = unsafe {
            let start = result::malloc_host(4 * len, 0)?.cast::<u32>();
            start.write_bytes(0, len);
            std::slice::from_raw_parts_mut(start, len)
        };
        Ok(Self {
            stream,
            buffers: [zeros(len)?, zeros(len)?],
            pinned,
            pageable: vec![0; len],
        })
    }
}

impl Mover for Transfers {
    fn host(&mut self, is_pinned: bool) -> &mut [u32] {
        if is_pinned {
            self.pinned
        } else {
            &mut self.pageable
        }
    }

    fn run(&mut self, transfer: Transfer) -> Result<()> {
        let [first, second] = self.buffers;
        let stream = self.stream;
        let len = self.pinned.len();
        // SAFETY: every buffer has `len` elements, and the work is awaited.
        unsafe {
            match transfer {
                Transfer::Upload { is_pinned: true } => {
                    return Ok(result::memcpy_htod_sync(first, self.pinned)?);
                }
                // From pageable memory, the call returns once the last part is staged.
                Transfer::Upload { is_pinned: false } => {
                    result::memcpy_htod_sync(first, &self.pageable)?;
                    return Ok(result::stream::synchronize(result::stream::null())?);
                }
                Transfer::Download { is_pinned } => {
                    return Ok(result::memcpy_dtoh_sync(self.host(is_pinned), second)?);
                }
                Transfer::Copy => result::memcpy_dtod_async(second, first, 4 * len, stream)?,
                Transfer::Fill(word) => {
                    sys::cuMemsetD32Async(second, word, len, stream).result()?
                }
            }
            Ok(result::stream::synchronize(stream)?)
        }
    }
}
