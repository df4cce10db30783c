//! Sarek's `#[kernel]` and `#[device]` attributes. Use them through the `sarek` crate.
//!
//! This is a small Rust compiler front end. It parses the marked item (`syntax`), resolves its names
//! (`db`), checks its types (`typeck`) and generates `sarek-core`'s IR (`irgen`). `link` fetches the
//! other items that it names, and `expand` drives all this and writes the result.
//!
//! Layers: ids > syntax > db > typeck > irgen > link > expand

mod db;
mod expand;
mod ids;
mod irgen;
#[cfg(test)]
mod library_tests;
mod link;
mod syntax;
mod typeck;

use proc_macro::TokenStream;

use link::UnitKind;

/// Compiles a function into a kernel for every back end.
///
/// The function's name becomes a type with two functions: `launch`, which takes a device, a grid
/// and the kernel's arguments, and `compiled`, which gives the embedded code.
///
/// | Argument | Meaning |
/// |---|---|
/// | `block = 64`, `block = (16, 16)`, `block = (8, 8, 4)` | the block's shape; 256 threads by default |
/// | `fast_math` | allows contraction, and the hardware's approximate functions |
/// | `max_registers = 64` | the most registers for a thread under CUDA, from 16 to 255; other back ends ignore it |
/// | `recursion_limit = 200` | the most recursive calls that a thread may have in progress, 64 by default |
/// | `instances(T = [f32, f64], N = [8, 16])` | the generic instances to compile, as a cross product. `(T, N) = [(f32, 8), (f64, 4)]` lists pairs |
///
/// | Parameter | Passed to `launch` as |
/// |---|---|
/// | `x: T` | the same value |
/// | `x: &[T]` | `&Buffer<T>`, or a view |
/// | `x: &mut [T]`, `x: &[Atomic<T>]` | `&mut Buffer<T>`, or a mutable view |
/// | `#[each] x: T`, `#[each] x: &mut T` | buffers of one length; `launch` then takes no grid |
/// | `#[shared] x: &mut [T]` | the number of elements of shared memory |
/// | `#[soa] x: &[T]`, `#[soa] x: &mut [T]` | `&SoaBuffer<T>`, `&mut SoaBuffer<T>` |
#[proc_macro_attribute]
pub fn kernel(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand::attribute(UnitKind::Kernel, arguments.into(), item.into()).into()
}

/// Lets kernels use a `fn`, `const`, `static`, `struct`, `enum`, `type`, `trait`, `impl` or
/// `macro_rules!`, the items that a macro's call writes, or everything in an inline `mod`.
///
/// The item stays ordinary Rust that host code can use. A struct or an enum can also be a buffer's
/// element. Write `#[derive]` below `#[device]`, where this attribute can see it.
#[proc_macro_attribute]
pub fn device(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand::attribute(UnitKind::Device, arguments.into(), item.into()).into()
}

/// Takes up an attribute's work again, once the device items that it names have answered.
#[doc(hidden)]
#[proc_macro]
pub fn resume(tokens: TokenStream) -> TokenStream {
    expand::resume(tokens.into()).into()
}

/// Stands in for an attribute's name, to show that no other attribute macro has that name.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn stand_in(_: TokenStream, _: TokenStream) -> TokenStream {
    TokenStream::new()
}
