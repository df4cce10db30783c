//! Sequences that are continued together, and the pass through the model that adds a token to each.

use anyhow::ensure;
use half::f16;
use sarek::Result;
use sarek::algorithms::{Activation, AttentionOptions, Epilogue, attention, gemm};
use sarek::prelude::*;

use super::kernels::{RUN, append, choose, embed};
use super::{Config, Model};

pub struct Batch<'a> {
    model: &'a Model,
    prompt_len: usize,
    /// A row for each sequence, with room for the token that follows the model's last position.
    tokens: Buffer<u32>,
    lengths: Buffer<u32>,
    last_tokens: Buffer<u32>,
    /// For each layer, sequence and position: the keys, and then the values.
    caches: Vec<Buffer<f16>>,
    logits: Buffer<f32>,
    /// The activations, with a row for each token of the prompts. A step uses the first rows.
    residual: Buffer<f16>,
    narrow: Buffer<f16>,
    qkv: Buffer<f16>,
    inner: Buffer<f16>,
}

/// The first `rows` rows of a buffer that has `all_rows`.
fn first_rows(
    buffer: &mut Buffer<f16>,
    rows: usize,
    all_rows: usize,
) -> Result<ArrayMut<'_, f16, 2>> {
    let columns = buffer.len() / all_rows;
    Ok(ArrayMut::new(buffer, [all_rows, columns])?.slice(0, ..rows))
}

impl<'a> Batch<'a> {
    /// The prompts must have one length.
    pub fn new(model: &'a Model, prompts: &[&[u32]]) -> anyhow::Result<Self> {
        let Config {
            positions,
            width,
            vocabulary,
            ..
        } = model.config;
        let (gpu, sequences) = (&model.gpu, prompts.len());
        let prompt_len = prompts.first().map_or(0, |prompt| prompt.len());
        ensure!(
            (1..=positions).contains(&prompt_len),
            "a prompt must have from 1 to {positions} tokens, and this has {prompt_len}"
        );
        let mut tokens = vec![0; sequences * (positions + 1)];
        for (row, prompt) in tokens.chunks_mut(positions + 1).zip(prompts) {
            ensure!(prompt.len() == prompt_len, "the prompts' lengths differ");
            row[..prompt_len].copy_from_slice(prompt);
        }
        let rows = sequences * prompt_len;
        let cache = |_| gpu.zeros(sequences * positions * 2 * width);
        Ok(Self {
            model,
            prompt_len,
            tokens: gpu.upload(&tokens)?,
            lengths: gpu.zeros(sequences)?,
            last_tokens: gpu.zeros(sequences)?,
            caches: model.layers.iter().map(cache).collect::<Result<_>>()?,
            logits: gpu.zeros(sequences * vocabulary)?,
            residual: gpu.zeros(rows * width)?,
            narrow: gpu.zeros(rows * width)?,
            qkv: gpu.zeros(rows * 3 * width)?,
            inner: gpu.zeros(rows * model.config.inner_width)?,
        })
    }

    /// Queues a pass over the whole prompts, which adds the first new token to each.
    pub fn read_prompts(&mut self) -> Result<()> {
        self.rewind()?;
        self.pass(self.prompt_len)
    }

    /// Drops the tokens that follow the prompts.
    pub fn rewind(&mut self) -> Result<()> {
        self.lengths.fill(self.prompt_len as u32)
    }

    /// Queues a pass over each sequence's last token, which adds another. Past the model's last position,
    /// that is a fault.
    pub fn step(&mut self) -> Result<()> {
        self.pass(1)
    }

    /// The token that the last pass added to each sequence.
    pub fn last_tokens(&self) -> Result<Vec<u32>> {
        self.last_tokens.to_vec()
    }

    /// The logits from which those tokens were chosen, sequence by sequence.
    pub fn logits(&self) -> &Buffer<f32> {
        &self.logits
    }

    /// Runs the last `count` tokens of each sequence. The caches hold the earlier tokens' keys and values.
    fn pass(&mut self, count: usize) -> Result<()> {
        let Model { gpu, config, .. } = self.model;
        let Config {
            positions,
            width,
            heads,
            vocabulary,
            ..
        } = *config;
        let sequences = self.lengths.len();
        let (rows, all_rows) = (sequences * count, sequences * self.prompt_len);
        let mut x = first_rows(&mut self.residual, rows, all_rows)?;
        let mut narrow = first_rows(&mut self.narrow, rows, all_rows)?;
        let mut qkv = first_rows(&mut self.qkv, rows, all_rows)?;
        let mut inner = first_rows(&mut self.inner, rows, all_rows)?;
        let tokens = ArrayMut::new(&mut self.tokens, [sequences, positions + 1])?;
        let by_token = Array::new(&self.model.token_embeddings, [vocabulary, width])?;
        let by_position = Array::new(&self.model.position_embeddings, [positions, width])?;

        let grid = Grid::threads((width, count, sequences));
        let embedded = x.view_mut().reshape([sequences, count, width]);
        embed::launch(
            gpu,
            grid,
            tokens.view(),
            &self.lengths,
            by_token,
            by_position,
            embedded,
        )?;

        let plain = Epilogue::default();
        let adding = Epilogue { beta: 1.0, ..plain };
        let gelu = Epilogue {
            activation: Activation::Gelu,
            ..plain
        };
        let options = AttentionOptions {
            causal: true,
            lengths: Some(Array::new(&self.lengths, [sequences])?),
            ..AttentionOptions::default()
        };
        let by_head = |tokens| [sequences, tokens, heads, width / heads];
        let heads_first = [0, 2, 1, 3];
        for (layer, cache) in self.model.layers.iter().zip(&mut self.caches) {
            layer
                .attention_norm
                .apply(gpu, x.view(), narrow.view_mut())?;
            layer
                .to_qkv
                .apply(gpu, narrow.view(), qkv.view_mut(), plain)?;
            let (q, new) = qkv
                .view()
                .reshape([sequences, count, 3 * width])
                .split_at(2, width);
            let mut cache = ArrayMut::new(cache, [sequences, positions, 2 * width])?;
            let grid = Grid::threads((2 * width / RUN, count, sequences));
            append::launch(gpu, grid, new, &self.lengths, cache.view_mut())?;

            let (k, v) = cache.view().split_at(2, width);
            let [q, k, v] =
                [q, k, v].map(|it| it.reshape(by_head(it.extent(1))).permute(heads_first));
            let attended = narrow
                .view_mut()
                .reshape(by_head(count))
                .permute(heads_first);
            attention(gpu, (q, k, v), attended, options)?;
            layer
                .from_attention
                .apply(gpu, narrow.view(), x.view_mut(), adding)?;

            layer
                .perceptron_norm
                .apply(gpu, x.view(), narrow.view_mut())?;
            layer
                .to_inner
                .apply(gpu, narrow.view(), inner.view_mut(), gelu)?;
            layer
                .from_inner
                .apply(gpu, inner.view(), x.view_mut(), adding)?;
        }

        let last = x.view().reshape([sequences, count, width]).at(1, count - 1);
        let mut normal = narrow.slice(0, ..sequences);
        self.model.final_norm.apply(gpu, last, normal.view_mut())?;
        let mut logits = ArrayMut::new(&mut self.logits, [sequences, vocabulary])?;
        gemm(gpu, normal.view(), by_token.t(), logits.view_mut(), plain)?;
        let grid = Grid::blocks(sequences);
        choose::launch(
            gpu,
            grid,
            logits.view(),
            tokens,
            &mut self.lengths,
            &mut self.last_tokens,
        )
    }
}
