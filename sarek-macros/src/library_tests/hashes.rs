//! The calls that each type makes on a `Hasher`.

use super::harness::{Case, pairs};
use super::inputs::*;
use super::probes::*;

pub fn cases() -> Vec<Case> {
    cases!(
        pairs([0, 1, 2, 0x0102_0304_0506_0708, u64::MAX], 0..3),
        |a: u64, b: usize| [
            hashed((a as u8, a as u16, a as u32, a, wide(a, 7), a as usize)),
            hashed((
                a as i8,
                a as i16,
                a as i32,
                a as i64,
                wide(a, 7) as i128,
                a as isize
            )),
            hashed((
                a > 1,
                a as u8 as char,
                word(b),
                (),
                PhantomData::<f32>,
                &mut 3u8
            )),
            hashed((
                [a as i8, 2],
                [a as u16, 3],
                [wide(a, 7)],
                [0u32; 0],
                [[a as u32; 2]; 2]
            )),
            hashed((&[a as u8, 1][..b], &[true, false][..b], &[a, 1, 2][1..])),
            hashed((
                some_unless_third(a as u32),
                ok_unless_third(a as u32),
                a.cmp(&1),
                Reverse(a)
            )),
            hashed((
                a..1,
                a..=2,
                a..,
                ..a,
                ..=a,
                ..,
                bound(b, a),
                ControlFlow::<u64>::Break(a)
            )),
            hashed((
                Wrapping(a),
                [Saturating(a)],
                NonZero::new(a),
                std::mem::ManuallyDrop::new(a)
            )),
            hashed((
                std::mem::discriminant(&a.cmp(&1)),
                std::mem::discriminant(&a)
            )),
            {
                #[derive(Clone, Copy, Hash)]
                enum Plain {
                    A = -5,
                    B,
                    C = 1 << 40,
                }
                #[derive(Clone, Copy, Hash)]
                #[repr(u16)]
                enum Narrow {
                    A(u8) = 300,
                    B { x: i32 },
                    C = 2,
                }
                #[derive(Hash)]
                enum Single {
                    Only(u8),
                }
                #[derive(Hash)]
                #[repr(C)]
                enum InC {
                    A,
                    B,
                }
                #[derive(Hash)]
                struct All<T>(Plain, Narrow, Single, InC, T);
                let narrow = [Narrow::A(1), Narrow::B { x: -1 }, Narrow::C][b];
                let in_c = if b == 0 { InC::A } else { InC::B };
                hashed(All(
                    [Plain::A, Plain::B, Plain::C][b],
                    narrow,
                    Single::Only(4),
                    in_c,
                    a,
                ))
            },
            {
                let builder = BuildHasherDefault::<Recorder>::default();
                (
                    builder.clone() == builder,
                    builder
                        .hash_one((a as i8, a as i16, a as i32, a as i64, a as i128, a as isize)),
                )
            },
        ]
    )
}
