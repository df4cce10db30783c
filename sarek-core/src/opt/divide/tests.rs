//! Compares reduced divisions with host Rust, and checks which divisions are left.

use super::{clamp_divisors, reduce};
use crate::interp::{self, Arg, Launch};
use crate::testing::Rng;
use crate::text::print;
use crate::transform::run;
use crate::verify::{self, Verified};

/// A kernel that loads two `u64`s as `%0` and `%1`, runs `body`, and stores `result` over the first.
fn reduced(body: &str, result: &str, lacks_mul_high: bool) -> Verified {
    let kernel = verify::parse(&format!(
        r#"kernel "k" block 1 1 1  param "x" slice write u64  memory "x" buffer p0 0
        spans "k.rs" 1  body {{ %0 u64 = load m0 u64[0u32]  %1 u64 = load m0 u64[1u32]
        {body}  store m0 u64[0u32] {result} }}"#
    ));
    run("divide", kernel.unwrap(), |kernel| {
        reduce(clamp_divisors(kernel), lacks_mul_high)
    })
}

fn apply(kernel: &Verified, x: u64, y: u64) -> u64 {
    let bytes = [x, y].map(u64::to_le_bytes).concat();
    let mut launch = Launch::new([1, 1, 1], vec![Arg::buffer(2, bytes)]);
    interp::run(kernel, &mut launch).unwrap();
    u64::from_le_bytes(launch.args[0].bytes()[..8].try_into().unwrap())
}

/// The greatest number up to `most`, and those at which the quotient by `y` last and first changes.
fn dividends(y: u64, most: u64, rng: &mut Rng) -> [u64; 6] {
    let last = most - most % y;
    [most, last, last.wrapping_sub(1), y, y - 1, rng.bits()].map(|x| x & most)
}

#[test]
fn a_constant_divisor_becomes_a_product_that_is_exact_for_the_dividends_interval() {
    let mut rng = Rng::new(1);
    for (ty, bits) in [("u32", 32), ("u64", 64)] {
        for _ in 0..300 {
            let [most, longest] = [0; 2].map(|_| u64::MAX >> (64 - 1 - rng.below(bits)));
            let odd = rng.bits() & longest | 1;
            let y = rng.pick(&[3, 7, 9, 255, 1000, longest, odd, odd]);
            let body = format!(
                "%2 u64 = and %0 {most}u64  %3 {ty} = cast %2  %4 {ty} = div %3 {y}{ty}
                 %5 u64 = cast %4"
            );
            let kernel = reduced(&body, "%5", false);
            assert!(!print(&kernel).contains(" div "), "{body}");
            for x in dividends(y, most, &mut rng) {
                assert_eq!(apply(&kernel, x, 0), x / y, "{x} / {y}: {body}");
            }
        }
    }
}

#[test]
fn a_divisor_that_is_used_again_gets_a_reciprocal() {
    let body = |ty: &str| {
        format!(
            "%2 {ty} = cast %0  %3 {ty} = cast %1  %4 {ty} = div %2 %3  %5 {ty} = rem %2 %3
             %6 {ty} = rem %4 %3  %7 {ty} = mul %5 31{ty}  %8 {ty} = xor %4 %7
             %9 {ty} = add %6 %8  %10 u64 = cast %9"
        )
    };
    macro_rules! check {
        ($($ty:ident)*) => {$(
            let kernel = reduced(&body(stringify!($ty)), "%10", false);
            assert!(print(&kernel).contains("mul_high"));
            let mut rng = Rng::new(2);
            for _ in 0..300 {
                let y = rng.bits() >> rng.below(64) | 1 << rng.below(3);
                let y = if rng.one_in(4) { y.wrapping_neg() } else { y };
                for x in dividends(y, u64::MAX >> rng.below(40), &mut rng) {
                    let (a, b) = (x as $ty, y as $ty);
                    if let Some(quotient) = a.checked_div(b)
                        && let Some(rest) = quotient.checked_rem(b)
                    {
                        let expected = rest.wrapping_add(quotient ^ (a % b).wrapping_mul(31));
                        assert_eq!(apply(&kernel, x, y), expected as u64, "{a} / {b}");
                    }
                }
            }
        )*};
    }
    check!(u32 i32 i64);
    assert!(!print(&reduced(&body("u32"), "%10", true)).contains("mul_high"));
}

#[test]
fn a_small_dividend_is_divided_in_32_bits_whatever_the_divisor() {
    let wide = |most: u64| {
        let body = format!("%2 u64 = min %0 {most}u64  %3 u64 = rem %2 %1");
        let kernel = reduced(&body, "%3", false);
        for y in [7, u64::from(u32::MAX), 1 << 32, (1 << 32) + 5, u64::MAX] {
            assert_eq!(apply(&kernel, u64::MAX, y), most % y);
        }
        print(&kernel).contains("u64 = div")
    };
    assert!(!wide(u64::from(u32::MAX) - 1));
    assert!(wide(u64::from(u32::MAX)));
}
