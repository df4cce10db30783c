//! Minimax polynomials. Written by `polynomials.py`: do not edit.

use super::classes::{Float, width};
use super::float_math::fma;

/// `p(x)` for `x` in [-0.347, 0.347], where `e^x - 1 = x + x^2 p(x)`.
pub fn exp_polynomial<T: Float>(x: T) -> T {
    if width::<T>() == 32 {
        // Relative error: 2^-26.0.
        let x = x.to_f32();
        let p: f32 = 1.3893464e-3;
        let p = fma(p, x, 8.366595e-3);
        let p = fma(p, x, 4.16672e-2);
        let p = fma(p, x, 1.6666543e-1);
        T::from_f32(fma(p, x, 4.9999997e-1))
    } else {
        // Relative error: 2^-55.1.
        let x = x.to_f64();
        let p: f64 = 2.5039410512057015e-8;
        let p = fma(p, x, 2.7625425194987547e-7);
        let p = fma(p, x, 2.755743891795528e-6);
        let p = fma(p, x, 2.4801507093310432e-5);
        let p = fma(p, x, 1.9841269710533282e-4);
        let p = fma(p, x, 1.3888888929890603e-3);
        let p = fma(p, x, 8.333333333372205e-3);
        let p = fma(p, x, 4.1666666666580976e-2);
        let p = fma(p, x, 1.6666666666666674e-1);
        T::from_f64(fma(p, x, 5.000000000000006e-1))
    }
}

/// `p(x)` for `x` in [-0.293, 0.4143], where `ln(1 + x) = x + x^2 p(x)`, to the precision of `f32`.
pub fn ln_polynomial<T: Float>(x: T) -> T {
    // Relative error: 2^-27.6.
    let x = x.to_f32();
    let p: f32 = -7.623254e-2;
    let p = fma(p, x, 1.2915647e-1);
    let p = fma(p, x, -1.3247906e-1);
    let p = fma(p, x, 1.4180502e-1);
    let p = fma(p, x, -1.6608381e-1);
    let p = fma(p, x, 2.0002015e-1);
    let p = fma(p, x, -2.500161e-1);
    let p = fma(p, x, 3.3333325e-1);
    T::from_f32(fma(p, x, -4.9999988e-1))
}

/// `p(x)` for `x` in [0, 0.02945], where `2 atanh(s) = 2 s + 2/3 s^3 + s^5 p(s^2)`.
pub fn atanh_polynomial<T: Float>(x: T) -> T {
    if width::<T>() == 32 {
        // Relative error: 2^-36.8.
        let x = x.to_f32();
        let p: f32 = 2.34199e-1;
        let p = fma(p, x, 2.8547084e-1);
        T::from_f32(fma(p, x, 4.0000153e-1))
    } else {
        // Relative error: 2^-66.3.
        let x = x.to_f64();
        let p: f64 = 1.319652757492148e-1;
        let p = fma(p, x, 1.325679943060668e-1);
        let p = fma(p, x, 1.5386757975917634e-1);
        let p = fma(p, x, 1.8181784356403555e-1);
        let p = fma(p, x, 2.2222222520005538e-1);
        let p = fma(p, x, 2.857142857009935e-1);
        T::from_f64(fma(p, x, 4.0000000000002256e-1))
    }
}

/// `p(x)` for `x` in [0, 0.6327], where `sin(s) = s + s^3 p(s^2)`.
pub fn sin_polynomial<T: Float>(x: T) -> T {
    if width::<T>() == 32 {
        // Relative error: 2^-27.8.
        let x = x.to_f32();
        let p: f32 = -1.9507446e-4;
        let p = fma(p, x, 8.332104e-3);
        T::from_f32(fma(p, x, -1.6666654e-1))
    } else {
        // Relative error: 2^-57.7.
        let x = x.to_f64();
        let p: f64 = 1.5891606438899606e-10;
        let p = fma(p, x, -2.505066922063159e-8);
        let p = fma(p, x, 2.7557313128676157e-6);
        let p = fma(p, x, -1.984126982819872e-4);
        let p = fma(p, x, 8.333333333320423e-3);
        T::from_f64(fma(p, x, -1.6666666666666624e-1))
    }
}

/// `p(x)` for `x` in [0, 0.6327], where `cos(s) = 1 - s^2/2 + s^4 p(s^2)`.
pub fn cos_polynomial<T: Float>(x: T) -> T {
    if width::<T>() == 32 {
        // Relative error: 2^-32.7.
        let x = x.to_f32();
        let p: f32 = 2.4429415e-5;
        let p = fma(p, x, -1.3887294e-3);
        T::from_f32(fma(p, x, 4.1666646e-2))
    } else {
        // Relative error: 2^-63.7.
        let x = x.to_f64();
        let p: f64 = -1.1355684375083614e-11;
        let p = fma(p, x, 2.0875646446408122e-9);
        let p = fma(p, x, -2.7557313784941435e-7);
        let p = fma(p, x, 2.4801587287510014e-5);
        let p = fma(p, x, -1.3888888888870952e-3);
        T::from_f64(fma(p, x, 4.166666666666658e-2))
    }
}

/// `p(x)` for `x` in [0, 0.25], where `asin(s) = s + s^3 p(s^2)`.
pub fn asin_polynomial<T: Float>(x: T) -> T {
    if width::<T>() == 32 {
        // Relative error: 2^-27.6.
        let x = x.to_f32();
        let p: f32 = 4.21584e-2;
        let p = fma(p, x, 2.4184741e-2);
        let p = fma(p, x, 4.5469154e-2);
        let p = fma(p, x, 7.4953094e-2);
        T::from_f32(fma(p, x, 1.6666752e-1))
    } else {
        // Relative error: 2^-55.9.
        let x = x.to_f64();
        let p: f64 = 3.191408388974164e-2;
        let p = fma(p, x, -1.6226855167822796e-2);
        let p = fma(p, x, 1.952989404980505e-2);
        let p = fma(p, x, 6.527391414763834e-3);
        let p = fma(p, x, 1.2169343875720079e-2);
        let p = fma(p, x, 1.3885215774948067e-2);
        let p = fma(p, x, 1.735970670746894e-2);
        let p = fma(p, x, 2.2371757925116736e-2);
        let p = fma(p, x, 3.038195914202683e-2);
        let p = fma(p, x, 4.464285682821032e-2);
        let p = fma(p, x, 7.50000000033715e-2);
        T::from_f64(fma(p, x, 1.6666666666665408e-1))
    }
}

/// `p(x)` for `x` in [0, 1], where `atan(s) = s + s^3 p(s^2)`.
pub fn atan_polynomial<T: Float>(x: T) -> T {
    if width::<T>() == 32 {
        // Relative error: 2^-28.5.
        let x = x.to_f32();
        let p: f32 = -1.781739e-3;
        let p = fma(p, x, 1.086473e-2);
        let p = fma(p, x, -3.1091172e-2);
        let p = fma(p, x, 5.787701e-2);
        let p = fma(p, x, -8.399129e-2);
        let p = fma(p, x, 1.0950844e-1);
        let p = fma(p, x, -1.4264013e-1);
        let p = fma(p, x, 1.999853e-1);
        T::from_f32(fma(p, x, -3.33333e-1))
    } else {
        // Relative error: 2^-57.6.
        let x = x.to_f64();
        let p: f64 = 1.3230111113355286e-5;
        let p = fma(p, x, -1.522123345242807e-4);
        let p = fma(p, x, 8.315655297724761e-4);
        let p = fma(p, x, -2.885627599523617e-3);
        let p = fma(p, x, 7.197922556152168e-3);
        let p = fma(p, x, -1.3902631641992225e-2);
        let p = fma(p, x, 2.1987134004293623e-2);
        let p = fma(p, x, -2.9905791224400246e-2);
        let p = fma(p, x, 3.664318615072236e-2);
        let p = fma(p, x, -4.2192447943933516e-2);
        let p = fma(p, x, 4.7223488062517305e-2);
        let p = fma(p, x, -5.2535269088659214e-2);
        let p = fma(p, x, 5.880529836833683e-2);
        let p = fma(p, x, -6.666404428314622e-2);
        let p = fma(p, x, 7.692279889552193e-2);
        let p = fma(p, x, -9.090907007856056e-2);
        let p = fma(p, x, 1.1111111007345327e-1);
        let p = fma(p, x, -1.4285714282588194e-1);
        let p = fma(p, x, 1.999999999995175e-1);
        T::from_f64(fma(p, x, -3.333333333333307e-1))
    }
}

/// `p(x)` for `x` in [0, 81], where `tanh(s) = sin(atan(s + s^3 p(s^2)))`, to the precision of `f32`.
pub fn tanh_polynomial<T: Float>(x: T) -> T {
    // Relative error: 2^-27.5.
    let x = x.to_f32();
    let p: f32 = 2.3484148e-10;
    let p = fma(p, x, 2.305404e-8);
    let p = fma(p, x, 2.776703e-6);
    let p = fma(p, x, 1.983237e-4);
    let p = fma(p, x, 8.333471e-3);
    T::from_f32(fma(p, x, 1.6666661e-1))
}

/// `p(x)` for `x` in [0, 1], where `erf(s) = s + s p(s^2)`.
pub fn erf_polynomial<T: Float>(x: T) -> T {
    if width::<T>() == 32 {
        // Relative error: 2^-29.4.
        let x = x.to_f32();
        let p: f32 = 7.806903e-5;
        let p = fma(p, x, -7.997853e-4);
        let p = fma(p, x, 5.187162e-3);
        let p = fma(p, x, -2.6853347e-2);
        let p = fma(p, x, 1.1283579e-1);
        let p = fma(p, x, -3.7612626e-1);
        T::from_f32(fma(p, x, 1.2837917e-1))
    } else {
        // Relative error: 2^-56.3.
        let x = x.to_f64();
        let p: f64 = 1.4378293510669848e-10;
        let p = fma(p, x, -1.6483606917841048e-9);
        let p = fma(p, x, 1.6017656542839296e-8);
        let p = fma(p, x, -1.6557717655652273e-7);
        let p = fma(p, x, 1.6481107428329071e-6);
        let p = fma(p, x, -1.4926884042472596e-5);
        let p = fma(p, x, 1.2055386281312029e-4);
        let p = fma(p, x, -8.548328537662949e-4);
        let p = fma(p, x, 5.223977652715356e-3);
        let p = fma(p, x, -2.6866170648032518e-2);
        let p = fma(p, x, 1.1283791670971101e-1);
        let p = fma(p, x, -3.76126389031841e-1);
        T::from_f64(fma(p, x, 1.283791670955126e-1))
    }
}

/// `p(x)` for `x` in [0, 5], where `erf(1 + x) = 1 - e^p(x)`.
pub fn erfc_polynomial<T: Float>(x: T) -> T {
    if width::<T>() == 32 {
        // Relative error: 2^-26.7.
        let x = x.to_f32();
        let p: f32 = 1.0054714e-4;
        let p = fma(p, x, -1.5038827e-3);
        let p = fma(p, x, 9.467353e-3);
        let p = fma(p, x, -4.1264903e-2);
        let p = fma(p, x, -8.431724e-1);
        let p = fma(p, x, -2.6389627e+00);
        T::from_f32(fma(p, x, -1.8496056e+00))
    } else {
        // Relative error: 2^-57.4.
        let x = x.to_f64();
        let p: f64 = -5.16784017067062e-14;
        let p = fma(p, x, 1.9993870089280115e-12);
        let p = fma(p, x, -3.540057887676289e-11);
        let p = fma(p, x, 3.7984184130602015e-10);
        let p = fma(p, x, -2.7456709747998086e-9);
        let p = fma(p, x, 1.390416044622222e-8);
        let p = fma(p, x, -4.7990414451741915e-8);
        let p = fma(p, x, 8.711763256909759e-8);
        let p = fma(p, x, 1.6157727977029462e-7);
        let p = fma(p, x, -2.083846220715066e-6);
        let p = fma(p, x, 9.631372784336775e-6);
        let p = fma(p, x, -2.7174282036513645e-5);
        let p = fma(p, x, 2.628518152159664e-5);
        let p = fma(p, x, 2.3732003225593098e-4);
        let p = fma(p, x, -1.977902018827654e-3);
        let p = fma(p, x, 1.0033825297106044e-2);
        let p = fma(p, x, -4.156109803566026e-2);
        let p = fma(p, x, -8.431072563589009e-1);
        let p = fma(p, x, -2.6389675142347864e+00);
        T::from_f64(fma(p, x, -1.8496055099332482e+00))
    }
}
