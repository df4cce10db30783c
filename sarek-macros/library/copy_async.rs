//! Asynchronous copies from a buffer to shared memory.

/// The size of a number, an `f16` or a `bf16`.
pub fn bytes_in<T>() -> usize;
/// The bytes before it in its buffer's view, or in its shared array.
pub fn byte_offset<T>(at: &T) -> usize;
/// Starts a copy of 16 bytes.
fn copy_piece<T>(to: &T, from: &T);

pub fn commit_copies();
pub fn wait_copies(left: usize);

pub fn copy_async<T>(to: &mut [T], from: &[T]) {
    let (len, piece) = (to.len(), 16 / bytes_in::<T>());
    assert!(
        len == from.len(),
        "copy_async: source slice length ({}) does not match destination slice length ({len})",
        from.len()
    );
    assert!(
        len & (piece - 1) == 0,
        "copy_async: the length is {len}, and must be a multiple of {piece}"
    );
    for at in 0..len / piece {
        let (to, from) = (element(to, at * piece), element(from, at * piece));
        assert!(
            (byte_offset(to) | byte_offset(from)) & 15 == 0,
            "copy_async: the slices start at bytes {} and {}, which must be multiples of 16",
            byte_offset(to),
            byte_offset(from)
        );
        copy_piece(to, from);
    }
}
