//! The errors for what device code lacks as a whole. An item reports each only once.

pub const ASYNC: &str = "device code cannot be `async`";
pub const CONST_PARAMETER: &str =
    "a const parameter in device code is a `bool` or an integer of up to 64 bits";
pub const DROP: &str = "a kernel does not run `Drop`, so it cannot use a type whose `drop` does anything; call a method instead";
pub const HEAP: &str = "kernels cannot allocate; use an array such as `[f32; 16]`";
pub const RAW_POINTERS: &str = "device code has no raw pointers; use a reference or a slice";
pub const UNIONS: &str = "device code has no unions; use an enum, or `to_bits` and `from_bits`";

pub const ALL: &[&str] = &[ASYNC, CONST_PARAMETER, DROP, HEAP, RAW_POINTERS, UNIONS];

/// The error for one of std's modules or members that needs the heap or a raw pointer.
pub fn for_std_name(name: &str) -> Option<&'static str> {
    match name {
        "boxed" | "collections" | "rc" | "string" | "vec" => Some(HEAP),
        "into_vec" | "to_owned" | "to_string" | "to_vec" => Some(HEAP),
        "ptr" | "as_ptr" | "as_mut_ptr" | "as_ptr_range" | "as_mut_ptr_range" => Some(RAW_POINTERS),
        "from_raw_parts" | "from_raw_parts_mut" => Some(RAW_POINTERS),
        _ => None,
    }
}
