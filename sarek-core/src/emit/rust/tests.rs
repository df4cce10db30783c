//! Snapshots of the generated Rust. The runtime's suite compiles and runs it.

use expect_test::{Expect, expect};

use crate::pipeline;
use crate::target::Target;
use crate::verify;

#[track_caller]
fn check(ir: &str, expected: Expect) {
    expected.assert_eq(&pipeline::lower(&verify::parse(ir).unwrap(), &Target::HOST).rust());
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
        expect![[r#"
            rt::entry!(
                512, |_cx, _r0 = 0| {
                    let [_bx, _by, _bz] = _cx.id;
                    let _f0: u32 = _cx.field(0);
                    let _f4: u32 = _cx.field(4);
                    let _f8: u32 = _cx.field(8);
                    let _f12: f32 = _cx.field(12);
                    let _m0 = _r0.as_ptr().cast::<u8>().cast_mut();
                    let _m1 = _cx.buffer(1);
                    let _m2 = _cx.buffer(2);
                    static _T3: [u8; 2] = [255, 2];
                    let _m3 = _T3.as_ptr().cast::<u8>().cast_mut();
                    let _tz = 0u32;
                    for _ty in 0..2u32 {
                        let _y = _by as u64 * 2 + _ty as u64;
                        let _z = _bz as u64 * 1 + _tz as u64;
                        let mut _row = _cx.row(4);
                        while let Some(_x) = _row.start() {
                            for _x in _row.take() {
                                let (_bx, _tx) = ((_x / 4) as u32, (_x % 4) as u32);
                                'thread: {
                                    // SAFETY: the kernel's checks keep each access in bounds.
                                    unsafe {
                                        let (_v0, _v1, _v2, _v3, _v4, _v5, _v6, _v7,): (u32, f32, bool, f32, f32, bool, i32, i32,);
                                        _v0 = _tx;
                                        _v1 = _f12;
                                        _v2 = _v1 < f32::from_bits(0x7f800000);
                                        if !_v2 { _cx.fault(0, &[f32::to_bits(_v1) as u64]); return; }
                                        _v3 = rt::read::<f32>(_m0, _v0 as usize);
                                        _v4 = _v3 - -0.5f32;
                                        rt::store::<f32>(_m1, _v0 as usize, _v4);
                                        _v5 = _v0 >= 2u32;
                                        if _v5 {
                                            break 'thread;
                                        }
                                        _v6 = rt::read::<i8>(_m3, _v0 as usize) as i32;
                                        _v7 = i32::wrapping_shl(_v6, 33u32);
                                        rt::write::<i8>(_m2, _v0 as usize, _v7 as i8);
                                    }
                                }
                            }
                        }
                    }
                },
                |_| true
            )
        "#]],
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
        expect![[r#"
            rt::entry!(
                1, |_cx| {
                    let [_bx, _by, _bz] = _cx.id;
                    let _f0: u32 = _cx.field(0);
                    let _m0 = _cx.array::<u32>(0, _f0 as usize * 1);
                    let _m2 = _cx.array::<u32>(1, 1600000);
                    let _cx = &*_cx;
                    _cx.interleave(16, |_t| async move {
                        let (_tx, _ty, _tz) = (_t % 8, _t / 8 % 2, _t / 16);
                        // SAFETY: the kernel's checks keep each access in bounds.
                        unsafe {
                            let mut _a1 = [0u32; 4];
                            let _m1 = _a1.as_mut_ptr().cast::<u8>();
                            let _m2 = _m2.add(_t as usize * 400000);
                            let (mut _l0,) = (0u32,);
                            'b0: loop {
                                if _cx.faulted() { return; }
                                let (_v0,): (u32,);
                                _v0 = rt::atomic::<u32>(_m0, 0u32 as usize).fetch_add(1u32, rt::Relaxed);
                                rt::write::<u32>(_m1, 1u32 as usize, _v0);
                                rt::write::<u32>(_m2, 2u32 as usize, _v0);
                                _l0 = _v0;
                                rt::barrier().await;
                                break 'b0;
                            }
                        }
                    });
                },
                |_| true
            )
        "#]],
    );
}

#[test]
fn rows_are_cut_at_tests_of_the_position_and_own_elements_are_plain() {
    check(
        r#"kernel "k" block 64 1 1
        param "y" slice write u32
        memory "y" buffer p0 0
        spans "main.rs" 1
        body {
          %0 u32 = block_id x  %1 u64 = cast %0  %2 u64 = mul %1 64u64
          %3 u32 = thread_id x  %4 u64 = cast %3  %5 u64 = add %2 %4
          %6 u32 = len p0  %7 u64 = cast %6  %8 bool = gt %7 %5
          if %8 { store m0 u32[%5] %3 }
        }"#,
        expect![[r#"
            rt::entry!(
                32, |_cx| {
                    let [_bx, _by, _bz] = _cx.id;
                    let _f0: u32 = _cx.field(0);
                    let _m0 = _cx.buffer(0);
                    let _tz = 0u32;
                    let _ty = 0u32;
                    let _y = _by as u64 * 1 + _ty as u64;
                    let _z = _bz as u64 * 1 + _tz as u64;
                    let mut _row = _cx.row(64);
                    while let Some(_x) = _row.start() {
                        let (_v5, _v6, _v7,): (u64, u32, u64,);
                        _v5 = _x;
                        _v6 = _f0;
                        _v7 = _v6 as u64;
                        _row.cut(_v5 as i128, _v7 as i128, u64::MAX as i128);
                        let _c8 = _v5 < _v7;
                        for _x in _row.take() {
                            let (_bx, _tx) = ((_x / 64) as u32, (_x % 64) as u32);
                            'thread: {
                                // SAFETY: the kernel's checks keep each access in bounds.
                                unsafe {
                                    let (_v0, _v1, _v2, _v3, _v4, _v5, _v6, _v7, _v8,): (u32, u64, u64, u32, u64, u64, u32, u64, bool,);
                                    _v0 = _bx;
                                    _v1 = _v0 as u64;
                                    _v2 = u64::wrapping_mul(_v1, 64u64);
                                    _v3 = _tx;
                                    _v4 = _v3 as u64;
                                    _v5 = _x;
                                    _v6 = _f0;
                                    _v7 = _v6 as u64;
                                    _v8 = _c8;
                                    if _v8 {
                                        rt::write::<u32>(_m0, _v5 as usize, _v3);
                                    }
                                }
                            }
                        }
                    }
                },
                |_cx| _cx.confirm([64, 1, 1], |[_x, _y, _z]| {
                    let _f0: u32 = _cx.field(0);
                    let (_v5, _v6, _v7,): (u64, u32, u64,);
                    _v5 = _x;
                    _v6 = _f0;
                    _v7 = _v6 as u64;
                    [rt::Claim::new(_v5).below(0, _v7)]
                })
            )
        "#]],
    );
}
