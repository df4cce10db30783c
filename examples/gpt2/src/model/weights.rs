//! The model's weights on a device, and the two kinds of layer that have any.

use anyhow::ensure;
use half::f16;
use sarek::Result;
use sarek::algorithms::{Epilogue, gemm, layer_norm};
use sarek::prelude::*;

use super::kernels::RUN;

/// A model's sizes.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    pub vocabulary: usize,
    /// The most tokens in a sequence.
    pub positions: usize,
    pub layers: usize,
    pub heads: usize,
    /// The numbers that stand for a token between layers.
    pub width: usize,
    /// The same, inside a layer's perceptron.
    pub inner_width: usize,
    /// What layer normalisation adds to the variance.
    pub epsilon: f32,
}

pub struct Model {
    pub(super) gpu: Device,
    pub(super) config: Config,
    /// A row for each token. The same rows turn the last layer's output into logits.
    pub(super) token_embeddings: Buffer<f16>,
    pub(super) position_embeddings: Buffer<f16>,
    pub(super) layers: Vec<Layer>,
    pub(super) final_norm: Norm,
}

pub(super) struct Layer {
    pub attention_norm: Norm,
    pub to_qkv: Linear,
    pub from_attention: Linear,
    pub perceptron_norm: Norm,
    pub to_inner: Linear,
    pub from_inner: Linear,
}

pub(super) struct Norm {
    weight: Buffer<f16>,
    bias: Buffer<f16>,
    epsilon: f32,
}

impl Norm {
    pub fn apply(&self, gpu: &Device, x: Array<f16, 2>, y: ArrayMut<f16, 2>) -> Result<()> {
        let shape = [self.weight.len()];
        let affine = (
            Array::new(&self.weight, shape)?,
            Array::new(&self.bias, shape)?,
        );
        layer_norm(gpu, x, affine, self.epsilon, y)
    }
}

pub(super) struct Linear {
    /// A row for each output, which is the faster order when there is one token.
    weight: Buffer<f16>,
    bias: Buffer<f32>,
}

impl Linear {
    /// Multiplies, adds the bias, and does whatever else `epilogue` says.
    pub fn apply(
        &self,
        gpu: &Device,
        x: Array<f16, 2>,
        y: ArrayMut<f16, 2>,
        epilogue: Epilogue<f32>,
    ) -> Result<()> {
        let weight = Array::new(&self.weight, [y.extent(1), x.extent(1)])?;
        let bias = Some(Array::new(&self.bias, [y.extent(1)])?);
        gemm(gpu, x, weight.t(), y, Epilogue { bias, ..epilogue })
    }
}

impl Model {
    /// `tensor` gives the weights of a name, such as `h.0.ln_1.bias`, and a shape, in row-major order.
    pub fn new(
        gpu: &Device,
        config: Config,
        tensor: impl Fn(&str, &[usize]) -> anyhow::Result<Vec<f32>>,
    ) -> anyhow::Result<Self> {
        let Config {
            width,
            inner_width,
            heads,
            epsilon,
            ..
        } = config;
        ensure!(
            width.is_multiple_of(heads) && width.is_multiple_of(RUN),
            "the model's width, {width}, must be a multiple of {RUN} and of its {heads} heads"
        );
        let halves = |name: &str, shape: &[usize]| {
            let values = Vec::from_iter(tensor(name, shape)?.into_iter().map(f16::from_f32));
            anyhow::Ok(gpu.upload(&values)?)
        };
        let norm = |name: &str| {
            let weight = halves(&format!("{name}.weight"), &[width])?;
            let bias = halves(&format!("{name}.bias"), &[width])?;
            anyhow::Ok(Norm {
                weight,
                bias,
                epsilon,
            })
        };
        let linear = |name: &str, inputs: usize, outputs: usize| {
            let weight = tensor(&format!("{name}.weight"), &[inputs, outputs])?;
            let transposed = |at| f16::from_f32(weight[at % inputs * outputs + at / inputs]);
            anyhow::Ok(Linear {
                weight: gpu.upload(&Vec::from_iter((0..weight.len()).map(transposed)))?,
                bias: gpu.upload(&tensor(&format!("{name}.bias"), &[outputs])?)?,
            })
        };
        let layer = |at| {
            anyhow::Ok(Layer {
                attention_norm: norm(&format!("h.{at}.ln_1"))?,
                to_qkv: linear(&format!("h.{at}.attn.c_attn"), width, 3 * width)?,
                from_attention: linear(&format!("h.{at}.attn.c_proj"), width, width)?,
                perceptron_norm: norm(&format!("h.{at}.ln_2"))?,
                to_inner: linear(&format!("h.{at}.mlp.c_fc"), width, inner_width)?,
                from_inner: linear(&format!("h.{at}.mlp.c_proj"), inner_width, width)?,
            })
        };
        Ok(Self {
            gpu: gpu.clone(),
            config,
            token_embeddings: halves("wte.weight", &[config.vocabulary, width])?,
            position_embeddings: halves("wpe.weight", &[config.positions, width])?,
            layers: (0..config.layers)
                .map(layer)
                .collect::<anyhow::Result<_>>()?,
            final_norm: norm("ln_f")?,
        })
    }
}
