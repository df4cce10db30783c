//! `size_of` and `align_of`. Sarek works out rustc's layouts, and a program that it gets wrong is refused.

use super::harness::{Case, pairs};
use super::inputs::*;
use super::probes::*;

#[allow(dead_code, reason = "only the types' layouts matter")]
pub fn cases() -> Vec<Case> {
    cases!(pairs(0..3, [0]), |a: usize, b: u32| [
        [
            size_of_val(&[b, b][..a]),
            align_of_val(&[b][..]),
            size_of_val(word(a)),
            size_of_val(&(b, 1u8))
        ],
        {
            fn layout<T>() {
                (size_of::<T>(), align_of::<T>()).show()
            }
            enum Empty {}
            enum Unit {
                A,
                B,
            }
            enum Sparse {
                A,
                B = 256,
            }
            enum Signed {
                A = -129,
                B,
            }
            enum Mixed {
                A(u8, u32),
                B(u16, u8),
                C,
            }
            enum Middle {
                A,
                B(bool),
                C,
            }
            enum Single {
                A(u16, u8),
            }
            #[repr(C)]
            struct InC(u8, u32, u8);
            #[repr(C, packed(2))]
            struct PackedTo2(u8, u32, u8);
            #[repr(align(16))]
            struct Aligned(u8);
            #[repr(u8)]
            enum Tagged {
                A(u8, u32, u8),
                B(u16),
            }
            #[repr(C, u8)]
            enum TaggedInC {
                A(u8, u32),
                B(u16),
            }
            #[repr(C)]
            enum PlainInC {
                A,
                B,
            }
            layout::<bool>();
            layout::<usize>();
            layout::<[[i16; 3]; 5]>();
            layout::<()>();
            layout::<char>();
            layout::<u128>();
            layout::<&u8>();
            layout::<&[u8]>();
            layout::<&str>();
            layout::<(u8, u32, u8)>();
            layout::<Option<u32>>();
            layout::<Option<bool>>();
            layout::<Option<Option<bool>>>();
            layout::<Option<&[u8]>>();
            layout::<Option<char>>();
            layout::<Option<Ordering>>();
            layout::<Option<NonZero<u16>>>();
            layout::<Option<Option<NonZero<u16>>>>();
            layout::<Option<Cell<bool>>>();
            layout::<Option<(u32, bool)>>();
            layout::<Option<[bool; 0]>>();
            layout::<Result<u8, u32>>();
            layout::<Result<u32, std::convert::Infallible>>();
            layout::<Result<(u32, u16, bool), u32>>();
            layout::<Result<NonZero<u32>, ()>>();
            layout::<RangeInclusive<u32>>();
            layout::<Option<RangeInclusive<u32>>>();
            layout::<PhantomData<u64>>();
            layout::<[u64; 0]>();
            layout::<Empty>();
            layout::<Unit>();
            layout::<Sparse>();
            layout::<Signed>();
            layout::<Mixed>();
            layout::<Option<Mixed>>();
            layout::<InC>();
            layout::<PackedTo2>();
            layout::<Aligned>();
            layout::<Tagged>();
            layout::<TaggedInC>();
            layout::<PlainInC>();
            layout::<Middle>();
            layout::<Single>();
        },
    ])
}
