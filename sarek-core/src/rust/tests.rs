//! Snapshots of the generated Rust. The runtime's suite compiles and runs it.

use expect_test::{Expect, expect};

use crate::{compile, text};

#[track_caller]
fn check(ir: &str, expected: Expect) {
    expected.assert_eq(&compile::rust(&text::parse(ir).unwrap()));
}

#[test]
fn threads_without_barriers_are_a_loop_and_only_what_may_race_is_atomic() {
    check(
        r#"kernel "*/ \" }" block 4 2 1
        param "a" value f32
        param "x" slice read f32
        param "y" slice write f32
        param "z" each write i8
        memory "x" buffer p1 0
        memory "y" buffer p2 0
        memory "z" buffer p3 0
        memory "table" constant i8 [-1 2]
        spans "main.rs" 1
        message @0 (f32) "bad " {0}
        body {
          %0 u32 "fn" = thread_id x
          %1 f32 = arg p0 0
          %2 bool = lt %1 0x7f800000f32
          check %2 msg0(%1)
          %3 f32 = load m0 f32[%0]
          %4 f32 = sub %3 -0.5f32
          store m1 f32[%0] %4
          %5 bool = ge %0 2u32
          if %5 { return }
          %6 i32 = load m3 i8[%0]
          %7 i32 = shl %6 33u32
          store m2 i8[%0] %7
        }"#,
        expect![[]],
    );
}

#[test]
fn threads_with_barriers_are_futures_and_large_arrays_leave_the_stack() {
    check(
        r#"kernel "k" block 8 2 1
        param "tile" shared u32
        memory "tile" shared u32 1 per p0
        memory "small" private u32 4
        memory "large" private u32 100000
        local u32 "seen"
        spans "main.rs" 1
        body {
          loop '0 {
            %0 u32 = atomic add m0 u32[0u32] 1u32
            store m1 u32[1u32] %0
            store m2 u32[2u32] %0
            set $0 %0
            barrier
            break '0
          }
        }"#,
        expect![[]],
    );
}
