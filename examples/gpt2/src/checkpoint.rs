//! Reads a model in the Hugging Face layout, from a folder or from the hub.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use half::{bf16, f16};
use safetensors::{Dtype, SafeTensors};
use sarek::Device;
use serde_json::Value;
use tokenizers::Tokenizer;

use crate::hub;
use crate::model::{Config, Model};

/// A model's files, of which the weights have not been read yet.
pub struct Checkpoint {
    pub config: Config,
    pub tokenizer: Tokenizer,
    /// The token that ends a text.
    pub end_token: Option<u32>,
    weights: PathBuf,
}

impl Checkpoint {
    /// `model` is a folder, or else a name on the hub.
    pub fn open(model: &str) -> Result<Self> {
        let find = |file: &str| {
            if Path::new(model).is_dir() {
                Ok(Path::new(model).join(file))
            } else {
                hub::fetch(model, file)
            }
        };
        let json = serde_json::from_slice(&read(&find("config.json")?)?);
        let json: Value = json.context("config.json")?;
        let config = config(&json).context("config.json")?;
        let tokenizer = tokenizers::from_bytes(read(&find("tokenizer.json")?)?);
        Ok(Self {
            config,
            tokenizer: tokenizer.map_err(|error| anyhow!("tokenizer.json: {error}"))?,
            end_token: json["eos_token_id"].as_u64().map(|token| token as u32),
            weights: find("model.safetensors")?,
        })
    }

    /// Copies the weights to a device.
    pub fn load(&self, gpu: &Device) -> Result<Model> {
        let bytes = read(&self.weights)?;
        let tensors = SafeTensors::deserialize(&bytes).context("model.safetensors")?;
        Model::new(gpu, self.config, |name, shape| {
            tensor(&tensors, name, shape).with_context(|| format!("`{name}` in model.safetensors"))
        })
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

fn config(json: &Value) -> Result<Config> {
    ensure!(
        json["model_type"] == "gpt2",
        "the model's type is {}, and not \"gpt2\"",
        json["model_type"]
    );
    let usual: [(&str, Value); 4] = [
        ("activation_function", "gelu_new".into()),
        ("scale_attn_weights", true.into()),
        ("scale_attn_by_inverse_layer_idx", false.into()),
        ("tie_word_embeddings", true.into()),
    ];
    for (key, usual) in usual {
        let value = json.get(key).unwrap_or(&usual);
        ensure!(
            *value == usual,
            "`{key}` is {value}, and only {usual} is supported"
        );
    }
    let size = |key: &str| {
        let size = json[key]
            .as_u64()
            .filter(|size| (1..=u32::MAX.into()).contains(size));
        size.map(|size| size as usize)
            .with_context(|| format!("`{key}` must be a positive integer"))
    };
    let width = size("n_embd")?;
    Ok(Config {
        vocabulary: size("vocab_size")?,
        positions: size("n_positions")?,
        layers: size("n_layer")?,
        heads: size("n_head")?,
        width,
        inner_width: if json["n_inner"].is_null() {
            4 * width
        } else {
            size("n_inner")?
        },
        epsilon: json["layer_norm_epsilon"].as_f64().unwrap_or(1e-5) as f32,
    })
}

fn tensor(tensors: &SafeTensors, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
    let prefixed = format!("transformer.{name}");
    let tensor = tensors
        .tensor(&prefixed)
        .or_else(|_| tensors.tensor(name))?;
    ensure!(
        tensor.shape() == shape,
        "its shape is {:?}, and config.json implies {shape:?}",
        tensor.shape()
    );
    let halves = tensor.data().as_chunks().0.iter();
    let words = tensor.data().as_chunks().0.iter();
    Ok(match tensor.dtype() {
        Dtype::F32 => words.map(|&bytes| f32::from_le_bytes(bytes)).collect(),
        Dtype::F16 => halves
            .map(|&bytes| f16::from_le_bytes(bytes).to_f32())
            .collect(),
        Dtype::BF16 => halves
            .map(|&bytes| bf16::from_le_bytes(bytes).to_f32())
            .collect(),
        other => bail!("its type is {other}, and only F32, F16 and BF16 are supported"),
    })
}
