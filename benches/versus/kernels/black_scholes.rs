//! The Black-Scholes prices of European options.

use sarek::prelude::*;

/// The standard normal distribution, by formula 26.2.17 of Abramowitz and Stegun.
#[device]
fn normal(d: f32) -> f32 {
    let k = 1.0 / d.abs().mul_add(0.231_641_9, 1.0);
    let sum = k.mul_add(1.330_274_5, -1.821_256).mul_add(k, 1.781_477_9);
    let sum = sum.mul_add(k, -0.356_563_78).mul_add(k, 0.319_381_54);
    let tail = 0.398_942_3 * (-0.5 * d * d).exp() * (k * sum);
    if d > 0.0 { 1.0 - tail } else { tail }
}

/// The call's price and the put's.
#[device]
pub fn prices(rate: f32, volatility: f32, spot: f32, strike: f32, years: f32) -> (f32, f32) {
    let root = years.sqrt();
    let drift = (0.5 * volatility).mul_add(volatility, rate);
    let d = drift.mul_add(years, (spot / strike).ln()) / (volatility * root);
    let (first, second) = (normal(d), normal((-volatility).mul_add(root, d)));
    let discounted = strike * (-rate * years).exp();
    let call = spot.mul_add(first, -discounted * second);
    let put = discounted.mul_add(1.0 - second, -spot * (1.0 - first));
    (call, put)
}

#[kernel]
pub fn black_scholes(
    rate: f32,
    volatility: f32,
    #[each] spot: f32,
    #[each] strike: f32,
    #[each] years: f32,
    #[each] call: &mut f32,
    #[each] put: &mut f32,
) {
    (*call, *put) = prices(rate, volatility, spot, strike, years);
}
