//! Launches a kernel whose tiles TMA copies, with the tensor maps that describe its buffers.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr;

use sarek_core::ir::Input;
use sarek_core::legalize::TensorMap;

use super::{Called, Function, address, driver, sys};
use crate::base::Result;
use crate::hal::Dispatch;

/// The driver's opaque description of a tensor.
#[repr(C, align(128))]
struct Encoded([u8; 128]);

/// The first driver whose graphs keep the overlap of two launches.
const OVERLAP_DRIVER: c_int = 12_030;

/// Queues the kernel, which may start before the kernel in front of it has ended.
///
/// # Safety
///
/// As for [`Queue::dispatch`](crate::hal::Queue::dispatch). The block has the buffers' addresses, and the
/// function's context is current.
pub(super) unsafe fn launch(
    function: &Function,
    dispatch: &mut Dispatch<'_>,
    shared_bytes: u32,
    stream: sys::CUstream,
) -> Result<()> {
    let maps = function.shape.tensor_maps.iter();
    let mut maps = Result::<Vec<_>>::from_iter(maps.map(|map| encode(map, dispatch)))?;

    // Only the driver knows where an aligned parameter goes, so it gets a pointer to each.
    let fields = dispatch
        .plan
        .layout
        .fields()
        .iter()
        .map(|field| field.offset as usize);
    let addresses = &function.addresses[..dispatch.bindings.len()];
    let block = dispatch.block.as_mut_ptr();
    let offsets = fields.chain(addresses.iter().copied());
    let mut parameters = Vec::from_iter(offsets.map(|offset| block.wrapping_add(offset).cast()));
    parameters.extend(
        maps.iter_mut()
            .map(|map| ptr::from_mut(map).cast::<c_void>()),
    );

    let mut overlap = sys::CUlaunchAttribute {
        id: sys::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
        value: [1, 0, 0, 0, 0, 0, 0, 0],
    };
    let has_overlap = driver::api().is_ok_and(|api| api.version >= OVERLAP_DRIVER);
    let config = sys::CUlaunchConfig {
        grid: dispatch.blocks,
        block: function.shape.block,
        shared_bytes,
        stream,
        attributes: &mut overlap,
        attribute_count: has_overlap.into(),
    };
    // SAFETY: there is a pointer for each of the entry's parameters, and all are copied before the call returns.
    unsafe {
        sys::cuLaunchKernelEx(
            &config,
            function.handle,
            parameters.as_mut_ptr(),
            ptr::null_mut(),
        )
    }
    .called("cuLaunchKernelEx")
}

/// Describes the buffer of one launch as `map` asks.
fn encode(map: &TensorMap, dispatch: &Dispatch<'_>) -> Result<Encoded> {
    let plan = dispatch.plan;
    let read = |input: Input| plan.read(dispatch.block, input);
    let stride = map
        .stride
        .evaluate(&read)
        .expect("the launch was classified by this stride");
    let binding = plan
        .layout
        .binding(map.binding)
        .expect("a buffer has a binding");
    // An empty buffer may have no address, so the report stands in. None of it is reached.
    let view = dispatch.bindings[binding as usize];
    let start = match view.len {
        0 => address(dispatch.bindings[dispatch.bindings.len() - 1]),
        _ => address(view),
    };

    let entries = map.width / map.size;
    let ty: c_uint = match map.size {
        1 => sys::CU_TENSOR_MAP_DATA_TYPE_UINT8,
        2 => sys::CU_TENSOR_MAP_DATA_TYPE_UINT16,
        _ => sys::CU_TENSOR_MAP_DATA_TYPE_UINT32,
    };
    let swizzle = match map.width {
        32 => sys::CU_TENSOR_MAP_SWIZZLE_32B,
        64 => sys::CU_TENSOR_MAP_SWIZZLE_64B,
        _ => sys::CU_TENSOR_MAP_SWIZZLE_128B,
    };
    let mut encoded = Encoded([0; 128]);
    // SAFETY: each array has an entry for each of the four dimensions, but for the first one's stride. The
    // driver only computes with the address.
    let outcome = unsafe {
        sys::cuTensorMapEncodeTiled(
            (&raw mut encoded).cast(),
            ty,
            4,
            ptr::without_provenance_mut::<c_void>(start as usize),
            map.extents().as_ptr(),
            map.strides(stride).as_ptr(),
            [entries, map.lines, 1, 1].as_ptr(),
            [1; 4].as_ptr(),
            sys::CU_TENSOR_MAP_INTERLEAVE_NONE,
            swizzle,
            sys::CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
            sys::CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
        )
    };
    outcome.called("cuTensorMapEncodeTiled").map(|()| encoded)
}
