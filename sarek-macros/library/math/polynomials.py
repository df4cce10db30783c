"""Writes polynomials.rs: `python3 polynomials.py > polynomials.rs`. Needs mpmath."""

import struct
from itertools import groupby

from mpmath import asin, atan, atanh, cos, cosh, erf, erfc, expm1, log, log1p, lu_solve, matrix, mp, mpf, pi, polyval, sin, sinh, sqrt

mp.dps = 60
GRID = 600


def of_root(f):
    return lambda x: f(sqrt(x))


ANGLE = (0, (pi / 4 + 0.01) ** 2)
RATIO = (0, 0.1716**2)

# Each fit has a name, the identity that defines p, an interval, the number of terms for each width,
# p itself, and the weight that turns an error in p into a relative error in the left-hand side.
FITS = [
    ("exp", "e^x - 1 = x + x^2 p(x)", (-0.3470, 0.3470), {32: 5, 64: 10},
     lambda x: (expm1(x) - x) / x**2, lambda x: x**2 / expm1(x)),
    ("ln", "ln(1 + x) = x + x^2 p(x)", (-0.2930, 0.4143), {32: 9},
     lambda x: (log1p(x) - x) / x**2, lambda x: x**2 / log1p(x)),
    ("atanh", "2 atanh(s) = 2 s + 2/3 s^3 + s^5 p(s^2)", RATIO, {32: 3, 64: 7},
     of_root(lambda s: 2 * (atanh(s) - s - s**3 / 3) / s**5), of_root(lambda s: s**5 / (2 * atanh(s)))),
    ("sin", "sin(s) = s + s^3 p(s^2)", ANGLE, {32: 3, 64: 6},
     of_root(lambda s: (sin(s) - s) / s**3), of_root(lambda s: s**3 / sin(s))),
    ("cos", "cos(s) = 1 - s^2/2 + s^4 p(s^2)", ANGLE, {32: 3, 64: 6},
     of_root(lambda s: (cos(s) - 1 + s**2 / 2) / s**4), of_root(lambda s: s**4 / cos(s))),
    ("asin", "asin(s) = s + s^3 p(s^2)", (0, 0.25), {32: 5, 64: 12},
     of_root(lambda s: (asin(s) - s) / s**3), of_root(lambda s: s**3 / asin(s))),
    ("atan", "atan(s) = s + s^3 p(s^2)", (0, 1), {32: 9, 64: 20},
     of_root(lambda s: (atan(s) - s) / s**3), of_root(lambda s: s**3 / atan(s))),
    # This is sinh, whose error matters less to tanh as cosh grows.
    ("tanh", "tanh(s) = sin(atan(s + s^3 p(s^2)))", (0, 81), {32: 6},
     of_root(lambda s: (sinh(s) - s) / s**3), of_root(lambda s: s**3 / sinh(s) / min(cosh(s) ** 2, 4e6))),
    ("erf", "erf(s) = s + s p(s^2)", (0, 1), {32: 7, 64: 13},
     of_root(lambda s: erf(s) / s - 1), of_root(lambda s: s / erf(s))),
    # The least weight keeps p near the logarithm where `erfc` is too small to count.
    ("erfc", "erf(1 + x) = 1 - e^p(x)", (0, 5), {32: 7, 64: 20},
     lambda x: log(erfc(1 + x)), lambda x: max(erfc(1 + x), 1e-9) / erf(1 + x)),
]


def errors(points, coefficients):
    return [(polyval(coefficients[::-1], x) - y) * w for x, y, w in points]


def worst(points, coefficients):
    return max(map(abs, errors(points, coefficients)))


def remez(points, terms):
    """The coefficients, lowest first, with the least weighted error over (x, value, weight) points."""
    nodes = [points[(i + 1) * (len(points) - 1) // (terms + 1)] for i in range(terms + 1)]
    for _ in range(12):
        rows = [[x**k for k in range(terms)] + [(-1) ** i / w] for i, (x, _, w) in enumerate(nodes)]
        *found, _ = lu_solve(matrix(rows), matrix([y for _, y, _ in nodes]))
        runs = groupby(zip(errors(points, found), points), key=lambda peak: peak[0] > 0)
        peaks = [max((abs(error), point) for error, point in run) for _, run in runs]
        while len(peaks) > terms + 1:
            peaks.pop(0 if peaks[0] < peaks[-1] else -1)
        if len(peaks) <= terms or nodes == [point for _, point in peaks]:
            break
        nodes = [point for _, point in peaks]
    return found


def rounded(value, width):
    return float(value) if width == 64 else struct.unpack("f", struct.pack("f", float(value)))[0]


def literal(value, width):
    texts = (f"{value:.{digits}e}" for digits in range(1, 17))
    return next(text for text in texts if rounded(text, width) == value).replace("e-0", "e-")


def fit(interval, terms, width, p, weight):
    """Rounds one coefficient at a time, so that the higher ones make up for it."""
    low, high = map(mpf, interval)
    xs = [low + (high - low) * (1 - cos(pi * (i + 0.5) / GRID)) / 2 for i in range(GRID)]
    points, coefficients = [(x, p(x), abs(weight(x))) for x in xs], []
    rest = remez(points, terms)
    while rest:
        coefficients.append(rounded(rest.pop(0), width))
        points = [(x, (y - coefficients[-1]) / x, w * abs(x)) for x, y, w in points]
        if rest:
            # The division leaves a pole at zero, and the exchange can fail where that is inside the interval.
            rest = min(rest, remez(points, len(rest)), key=lambda candidate: worst(points, candidate))
    return coefficients, worst(points, [0])


def horner(interval, terms, width, p, weight, indent):
    coefficients, error = fit(interval, terms, width, p, weight)
    first, *middle, last = [literal(c, width) for c in reversed(coefficients)]
    lines = [f"// Relative error: 2^{float(mp.log(error, 2)):.1f}.", f"let x = x.to_f{width}();", f"let p: f{width} = {first};"]
    lines += [f"let p = fma(p, x, {c});" for c in middle] + [f"T::from_f{width}(fma(p, x, {last}))"]
    return "\n".join(" " * indent + line for line in lines)


print("//! Minimax polynomials. Written by `polynomials.py`: do not edit.\n")
print("use super::classes::{Float, width};")
print("use super::float_math::fma;")
for name, identity, interval, terms, p, weight in FITS:
    only = "" if 64 in terms else ", to the precision of `f32`"
    print(f"\n/// `p(x)` for `x` in [{float(interval[0]):.4g}, {float(interval[1]):.4g}], where `{identity}`{only}.")
    print(f"pub fn {name}_polynomial<T: Float>(x: T) -> T {{")
    bodies = [horner(interval, count, width, p, weight, 4 * len(terms)) for width, count in terms.items()]
    print(bodies[0] if only else "    if width::<T>() == 32 {{\n{}\n    }} else {{\n{}\n    }}".format(*bodies))
    print("}")
