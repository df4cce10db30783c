//! `Wrapping`, `Saturating` and `NonZero`.

use super::harness::{Case, pairs};
use super::inputs::*;
use super::probes::*;

const EDGES: [u64; 8] = [0, 1, 2, 7, 16, 127, 128, 255];

/// Each operator, with values and references on either side.
macro_rules! operators {
    ($wrapper:ident, $ty:ident: $($op:tt $assign:tt)*) => {
        cases!(pairs(EDGES, EDGES), |a: $ty, b: $ty| [
            $({
                let (mut x, y) = ($wrapper(a), $wrapper(b));
                [x $op y, &x $op &y].show();
                (x $assign y, x $assign &y, x $assign b, x $assign &b);
                x
            },)*
            [!$wrapper(a), !&$wrapper(a), $wrapper(a).reverse_bits()],
        ])
    };
}

/// The cases, with `$x` and `$y` as `$a` and `$b` unless either is zero.
macro_rules! non_zero {
    ($ty:ident, |$a:ident, $b:ident, $x:ident, $y:ident| [$($case:expr),* $(,)?]) => {
        cases!(pairs(EDGES, EDGES), |$a: $ty, $b: $ty| [$(
            NonZero::new($a).zip(NonZero::try_from($b).ok()).map(|(mut $x, $y): (_, NonZero<$ty>)| $case)
        ),*])
    };
}

pub fn cases() -> Vec<Case> {
    [
        operators!(Wrapping, i8: + += - -= * *= / /= % %= & &= | |= ^ ^=),
        operators!(Saturating, i8: + += - -= * *= / /= % %= & &= | |= ^ ^=),
        operators!(Saturating, u8: + += - -= * *=),
        cases!(pairs(EDGES, EDGES), |a: i8, b: usize| [
            [
                -Wrapping(a),
                -&Wrapping(a),
                &Wrapping(a) << &b,
                &Wrapping(a) >> b
            ],
            changed(Wrapping(a), |x| (*x <<= b, *x >>= &b)),
            [
                [Wrapping(a); 3].iter().sum::<Wrapping<i8>>(),
                [Wrapping(a); 3].into_iter().product()
            ],
            [
                [Saturating(a as u8); 3].iter().sum::<Saturating<u8>>(),
                [Saturating(a as u8); 3].into_iter().product()
            ],
            {
                let (x, n) = (Saturating(a), b as u32);
                [
                    x.count_ones(),
                    x.count_zeros(),
                    x.leading_zeros(),
                    x.trailing_zeros(),
                    Saturating::<i8>::BITS,
                ]
                .show();
                [
                    x.is_positive(),
                    x.is_negative(),
                    Saturating(a as u8).is_power_of_two(),
                ]
                .show();
                [
                    -&x,
                    x.abs(),
                    x.signum(),
                    x.pow(n),
                    x.rotate_left(n),
                    x.rotate_right(n),
                    Saturating::<i8>::MIN,
                    Saturating::<i8>::MAX,
                ]
            },
            {
                let x = Saturating(a as u32);
                [
                    x.swap_bytes(),
                    x.to_le(),
                    Saturating::<u32>::from_be(x),
                    Saturating::<u32>::from_le(x),
                ]
            },
        ]),
        non_zero!(u8, |a, b, x, y| [
            [
                x.leading_zeros(),
                x.trailing_zeros(),
                x.count_ones().get(),
                x.ilog2(),
                x.ilog10(),
                NonZero::<u8>::BITS
            ],
            [
                x.checked_mul(y),
                x.checked_pow(3),
                x.checked_add(b),
                x.checked_next_power_of_two()
            ]
            .map(|it| it.map(u8::from)),
            [
                x.saturating_mul(y),
                x.saturating_pow(3),
                x.saturating_add(b),
                x.div_ceil(y),
                x.midpoint(y),
                x.isqrt()
            ]
            .map(u8::from),
            [
                x | y,
                x | b,
                a | y,
                NonZero::<u8>::MIN,
                NonZero::<u8>::MAX,
                unsafe { NonZero::new_unchecked(a) }
            ]
            .map(u8::from),
            {
                (x |= y, x |= 4);
                (x.get(), x.is_power_of_two())
            },
            ([a / y, a % y], changed(a, |it| (*it /= y, *it %= x))),
            (
                NonZero::<u32>::from(x).get(),
                NonZero::<i8>::try_from(x).ok().map(i8::from)
            ),
            (x.cast_signed().get(), orders(x, y)),
        ]),
        non_zero!(i8, |a, b, x, y| [
            [x.checked_abs(), x.checked_neg()].map(|it| it.map(i8::from)),
            [x.overflowing_abs(), x.overflowing_neg()].map(|it| (it.0.get(), it.1)),
            [
                x.saturating_abs(),
                x.saturating_neg(),
                std::num::NonZeroI8::MIN
            ]
            .map(i8::from),
            (
                [x.unsigned_abs().get(), x.cast_unsigned().get()],
                [x.is_positive(), x.is_negative()]
            ),
            x.abs().get(),
            (-&x).get(),
        ]),
    ]
    .concat()
}
