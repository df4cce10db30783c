//! What a product does to its sums before it stores them.

use crate::prelude::*;

#[device]
mod steps {
    use std::f32::consts::{FRAC_2_SQRT_PI, LOG2_E, SQRT_2};

    use sarek::prelude::*;

    /// A function that a product applies to each entry of its result.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub enum Activation {
        /// `x`
        #[default]
        Identity,
        /// `0` if `x < 0`, and else `x`
        Relu,
        /// GELU in the form that GPT-2 uses: `x / 2 * (1 + tanh(sqrt(2 / π) * (x + 0.044715 * x³)))`
        Gelu,
        /// `x / (1 + exp(-x))`
        Silu,
    }

    /// Makes a product `c = activation(alpha * a * b + beta * c + bias)`. The default is `c = a * b`.
    ///
    /// `S` is the type of the product's sums, in which all of this is computed.
    #[derive(Clone, Copy, Debug)]
    pub struct Epilogue<'a, S> {
        /// Scales the product.
        pub alpha: S,
        /// Scales what `c` holds. If it is zero, `c` is not read, so a NaN there has no effect.
        pub beta: S,
        /// Has an entry for each column, which is added to every row.
        pub bias: Option<Array<'a, S, 1>>,
        /// Integers take only `Identity` and `Relu`.
        pub activation: Activation,
    }

    pub fn is_float<S: Number>() -> bool {
        S::from_f32(0.5) != S::ZERO
    }

    pub fn relu<S: Number>(x: S) -> S {
        if x < S::ZERO { S::ZERO } else { x }
    }

    /// GELU and SiLU are both `x / (1 + 2^(linear * x + cubic * x³))`, so they share their code.
    #[derive(Clone, Copy)]
    pub struct Gate {
        linear: f32,
        cubic: f32,
    }

    impl Gate {
        pub fn of(activation: Activation) -> Option<Self> {
            let (linear, cubic) = match activation {
                Activation::Identity | Activation::Relu => return None,
                Activation::Gelu => (-LOG2_E * SQRT_2 * FRAC_2_SQRT_PI, 0.044715),
                Activation::Silu => (-LOG2_E, 0.0),
            };
            let cubic = cubic * linear;
            Some(Self { linear, cubic })
        }

        pub fn apply(self, x: f32) -> f32 {
            let power = (self.cubic * x * x + self.linear) * x;
            let root = native_rsqrt(1.0 + native_exp2(power));
            x * (root * root)
        }
    }

    /// Applies the epilogue to one sum, and writes the entry of `c` that it is for.
    pub fn finish_entry<O: Number>(
        epilogue: Epilogue<'_, f32>,
        sum: f32,
        column: usize,
        entry: &mut O,
    ) {
        let mut value = epilogue.alpha * sum;
        if epilogue.beta != 0.0 {
            value += epilogue.beta * entry.to_f32();
        }
        if let Some(bias) = epilogue.bias {
            value += bias[column];
        }
        if let Some(gate) = Gate::of(epilogue.activation) {
            value = gate.apply(value);
        } else if epilogue.activation == Activation::Relu {
            value = relu(value);
        }
        *entry = O::from_f32(value);
    }

    /// Applies the epilogue to a tile of sums, and writes it to `c` at `origin`.
    pub fn finish_tile<S: Number, O: Number, const R: usize, const C: usize>(
        epilogue: Epilogue<'_, S>,
        mut sum: Tile<S, R, C>,
        origin: [usize; 4],
        c: &mut ArrayMut<O, 4>,
    ) {
        if epilogue.alpha != S::ONE {
            sum = sum.map(|sum| epilogue.alpha * sum);
        }
        if epilogue.beta != S::ZERO {
            let old = c.tile::<R, C>(origin).load().cast::<S>();
            sum = sum.zip(old, |sum, old| sum + epilogue.beta * old);
        }
        if let Some(bias) = epilogue.bias {
            let bias = bias.tile::<1, C>([origin[3]]).load();
            sum = sum.zip_columns(bias, |sum, bias| sum + bias);
        }
        if let Some(gate) = Gate::of(epilogue.activation).filter(|_| is_float::<S>()) {
            sum = sum.map(|sum| S::from_f32(gate.apply(sum.to_f32())));
        } else if epilogue.activation == Activation::Relu {
            sum = sum.map(relu::<S>);
        }
        c.store(origin, sum.cast::<O>());
    }
}
pub use steps::{Activation, Epilogue, Gate, finish_entry, finish_tile, is_float};

impl<S: Number> Default for Epilogue<'_, S> {
    fn default() -> Self {
        Self {
            alpha: S::ONE,
            beta: S::ZERO,
            bias: None,
            activation: Activation::Identity,
        }
    }
}
