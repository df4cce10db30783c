//! Subnormals survive chains of arithmetic, and `mul_add` rounds once, whatever the driver does.

macro_rules! subnormals {
    ($($module:ident: $ty:ident, $bits:ident;)*) => {$(
        mod $module {
            /// Seeded numbers whose sums and products cancel, tie, underflow and overflow.
            fn triples() -> Vec<($ty, $ty, $ty)> {
                let mut rng = fastrand::Rng::with_seed(4);
                let least = $ty::MIN_POSITIVE;
                let scales = [0.0, least / 4096.0, least, least / $ty::EPSILON, least.sqrt(), least.sqrt() / $ty::EPSILON, 1.0, 1.0, $ty::MAX / 4.0];
                let mut number = || {
                    // A short mantissa makes ties likely.
                    let fraction = rng.$bits(..) >> (size_of::<$ty>() as u32 * 8 + 1 - $ty::MANTISSA_DIGITS);
                    let fraction = fraction & $bits::MAX << rng.choice([0, 0, 12, $ty::MANTISSA_DIGITS - 3]).unwrap();
                    let mantissa = $ty::from_bits((1.0 as $ty).to_bits() | fraction);
                    mantissa * rng.choice(scales).unwrap() * rng.choice([1.0, -1.0, 0.25, -2.0]).unwrap()
                };
                let triple = |at| {
                    let (x, y, z) = (number(), number(), number());
                    (x, y, if at % 3 == 0 { -x * y } else { z })
                };
                (0..3_000).map(triple).collect()
            }

            agree! {
                for triples() => fn single_operations(x: $ty, y: $ty, z: $ty) -> ([$ty; 8], f32, f64) {
                    ([x.mul_add(y, z), x * y, x + z, z - y, x / y, z.abs().sqrt(), x * 2.0, z / 8.0], z as f32, z as f64)
                }

                for triples() => fn chains(x: $ty, y: $ty, z: $ty) -> [$ty; 5] {
                    let polynomial = x.mul_add(0.25, 0.5).mul_add(x, 1.0).mul_add(x, z);
                    let chosen = if x * y < z { x - z } else { -y };
                    [x * y + z, (x + y) - y, (-x).mul_add(y, z) * x, polynomial, chosen.mul_add(chosen, z) + 0.0]
                }

                for triples() => fn accumulators(x: $ty, y: $ty, z: $ty) -> [$ty; 3] {
                    let (mut dot, mut sum, mut decay) = (0.0, 0.0, z);
                    for step in 0..2 + x.to_bits() % 5 {
                        let (a, b) = if step % 2 == 0 { (x, y) } else { (z, 1.0) };
                        dot = a.mul_add(b, dot);
                        sum += a;
                        decay *= 0.03;
                    }
                    [dot, sum, decay]
                }

                for triples() => fn outer_products(x: $ty, y: $ty, z: $ty) -> [[$ty; 3]; 4] {
                    let (mut sums, mut row) = ([[0.0; 3]; 4], [x, y, z]);
                    for _ in 0..1 + x.to_bits() % 3 {
                        let column = [row[1], -row[2], 0.5, row[0]];
                        for i in 0..4 {
                            for j in 0..3 {
                                sums[i][j] = column[i].mul_add(row[j], sums[i][j]);
                            }
                        }
                        row = [row[2], row[0], row[1]];
                    }
                    sums
                }
            }
        }
    )*};
}

subnormals! {
    of_f32: f32, u32;
    of_f64: f64, u64;
}
