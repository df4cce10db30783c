//! Encodes the tensor maps of a kernel whose tiles TMA copies, at each launch.

use std::ffi::{c_uint, c_void};
use std::ptr;

use sarek_core::ir::Input;
use sarek_core::legalize::TensorMap;

use super::{Called, address, sys};
use crate::base::Result;
use crate::hal::Dispatch;

/// The driver's opaque description of a tensor.
#[repr(C, align(128))]
pub(super) struct Encoded([u8; 128]);

/// Describes the buffer of one launch as `map` asks.
pub(super) fn encode(map: &TensorMap, dispatch: &Dispatch<'_>) -> Result<Encoded> {
    let plan = dispatch.plan;
    let read = |input: Input| plan.read(dispatch.block, input);
    let stride = map
        .stride
        .evaluate(&read)
        .expect("the launch was classified by this stride");
    let stride_bytes = stride * u64::from(map.size);
    let binding = plan
        .layout
        .binding(map.binding)
        .expect("a buffer has a binding");
    // No address below the buffer's is reached. An empty buffer may have none, and is never reached at all.
    let view = dispatch.bindings[binding as usize];
    let start = match view.len {
        0 => address(dispatch.bindings[dispatch.bindings.len() - 1]),
        _ => address(view),
    };
    let start = start.wrapping_sub(map.bias(stride_bytes));

    let entries = map.width / map.size;
    let extents = [entries.into(), map.lines.into(), TensorMap::PLACES];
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
    // SAFETY: each array has an entry for each of the three dimensions, but for the first one's stride. The
    // driver only computes with the address.
    let outcome = unsafe {
        sys::cuTensorMapEncodeTiled(
            (&raw mut encoded).cast(),
            ty,
            3,
            ptr::without_provenance_mut::<c_void>(start as usize),
            extents.as_ptr(),
            [stride_bytes, 16].as_ptr(),
            [entries, map.lines, 1].as_ptr(),
            [1; 3].as_ptr(),
            sys::CU_TENSOR_MAP_INTERLEAVE_NONE,
            swizzle,
            sys::CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
            sys::CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
        )
    };
    outcome.called("cuTensorMapEncodeTiled").map(|()| encoded)
}
