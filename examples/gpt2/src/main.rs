//! Prints GPT-2's greedy continuation of a prompt, and reports the speed.

use std::io::{self, Write};
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use clap::Parser;
use gpt2::Checkpoint;
use gpt2::model::Batch;
use sarek::Device;
use tokenizers::{DecodeOptions, EncodeOptions};

/// Prints GPT-2's greedy continuation of a prompt. SAREK_DEVICE chooses the device.
#[derive(Parser)]
struct Options {
    /// A folder with config.json, model.safetensors and tokenizer.json, or a name on the Hugging Face hub
    #[arg(long, value_name = "DIR", default_value = "openai-community/gpt2")]
    model: String,
    /// The text to continue
    #[arg(long, value_name = "TEXT")]
    prompt: String,
    /// The most tokens to add
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..))]
    tokens: u32,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let checkpoint = Checkpoint::open(&options.model)?;
    let tokenizer = &checkpoint.tokenizer;
    let encoded = tokenizer.encode(options.prompt.as_str(), &EncodeOptions::default());
    let encoded = encoded.wait().map_err(|error| anyhow!(error))?;
    let prompt = encoded[0].ids();
    let (wanted, most) = (options.tokens as usize, checkpoint.config.positions);
    ensure!(
        prompt.len() + wanted <= most,
        "the prompt's {} tokens and {wanted} more are beyond the model's {most}",
        prompt.len()
    );

    let gpu = Device::best()?;
    let model = checkpoint.load(&gpu)?;
    let mut batch = Batch::new(&model, &[prompt])?;
    let start = Instant::now();
    batch.read_prompts()?;
    let mut tokens = batch.last_tokens()?;
    eprintln!(
        "{gpu}: read {} tokens in {:.2?}, which includes building kernels",
        prompt.len(),
        start.elapsed()
    );

    let step = gpu.record(|| batch.step())?;
    let start = Instant::now();
    while tokens.len() < wanted && tokens.last() != checkpoint.end_token.as_ref() {
        step.replay()?;
        tokens.extend(batch.last_tokens()?);
    }
    let (steps, seconds) = (tokens.len() - 1, start.elapsed().as_secs_f64());

    let text = tokenizer.decode(&tokens, &DecodeOptions::default());
    writeln!(
        io::stdout(),
        "{}{}",
        options.prompt,
        text.map_err(|error| anyhow!(error))?
    )?;
    if steps > 0 {
        eprintln!(
            "decoded {steps} tokens at {:.1} tokens/s",
            steps as f64 / seconds
        );
    }
    Ok(())
}
