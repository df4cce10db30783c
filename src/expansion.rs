//! Support items that the code written by `#[kernel]` and `#[device]` names through `sarek::__private`.

use crate::Compiled;

/// A kernel, with generic arguments that it has been compiled for.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not one of this kernel's instances",
    label = "not compiled",
    note = "add it to `#[kernel(instances(...))]`"
)]
pub trait Instance {
    /// Its embedded code.
    fn compiled() -> &'static Compiled;
}

/// Reinterprets an embedded byte string as 32-bit words.
pub const fn words<const BYTES: usize, const WORDS: usize>(bytes: &[u8; BYTES]) -> [u32; WORDS] {
    assert!(BYTES == 4 * WORDS);
    // SAFETY: the two arrays have one size, any bits are a `u32`, and the read may be unaligned.
    unsafe { std::mem::transmute_copy(bytes) }
}

/// Stands in for the macro of an item that is not device code.
#[doc(hidden)]
#[macro_export]
macro_rules! __sarek_no_answer {
    ({ $($next:tt)* } $($rest:tt)*) => { $($next)*! { $($rest)* [] } };
}

/// Writes its argument again, which rustc then counts as the output of a macro.
#[doc(hidden)]
#[macro_export]
macro_rules! __sarek_expanded {
    ($($tokens:tt)*) => { $($tokens)* };
}

/// Expands to an error if the answer that follows it is empty.
#[doc(hidden)]
#[macro_export]
macro_rules! __sarek_unless_answered {
    (($($error:tt)*) []) => { $($error)* };
    ($error:tt $answer:tt) => {};
}
