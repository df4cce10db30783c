//! distilgpt2 beside the `transformers` library, whose results `reference.py` has stored. The model is
//! downloaded once.

use std::process::{Command, Output};
use std::{env, fs};

use anyhow::Result;
use gpt2::Checkpoint;
use gpt2::model::Batch;
use sarek::Device;
use serde_json::{Value, from_value};

/// Weights and activations are `f16` here, and the logits are from about -30 to -100.
const TOLERANCE: f32 = 0.1;

fn reference() -> Value {
    serde_json::from_str(include_str!("reference.json")).unwrap()
}

fn run(arguments: &[&str]) -> Output {
    let mut program = Command::new(env!("CARGO_BIN_EXE_gpt2"));
    program.args(arguments).output().unwrap()
}

#[test]
fn logits_match_on_every_device() -> Result<()> {
    let reference = reference();
    let checkpoint = Checkpoint::open(reference["model"].as_str().unwrap())?;
    let prompt: Vec<u32> = from_value(reference["prompt_tokens"].clone())?;
    let tokens: Vec<u32> = from_value(reference["tokens"].clone())?;
    let logits: Vec<Vec<f32>> = from_value(reference["logits"].clone())?;
    let stride: usize = from_value(reference["stride"].clone())?;
    for gpu in Device::all() {
        let model = checkpoint.load(&gpu)?;
        let mut batch = Batch::new(&model, &[&prompt])?;
        batch.read_prompts()?;
        let step = gpu.record(|| batch.step())?;
        for (at, (token, expected)) in tokens.iter().zip(&logits).enumerate() {
            if at > 0 {
                step.replay()?;
            }
            let found = batch.logits().to_vec()?.into_iter().step_by(stride);
            let errors = found
                .zip(expected)
                .map(|(found, expected)| (found - expected).abs());
            let error = errors.max_by(f32::total_cmp).unwrap();
            println!("on {gpu}, the logits of step {at} are within {error}");
            assert!(error < TOLERANCE);
            assert_eq!(batch.last_tokens()?, [*token]);
        }
    }
    Ok(())
}

#[test]
fn the_program_prints_the_continuation() {
    let reference = reference();
    let [model, prompt, text] =
        ["model", "prompt", "text"].map(|key| reference[key].as_str().unwrap());
    let tokens = reference["tokens"].as_array().unwrap().len().to_string();
    let output = run(&["--model", model, "--prompt", prompt, "--tokens", &tokens]);
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        format!("{text}\n"),
        "{output:?}"
    );
    assert!(String::from_utf8_lossy(&output.stderr).contains("tokens/s"));
}

#[test]
fn a_wrong_folder_is_explained() -> Result<()> {
    let folder = env::temp_dir().join(format!("gpt2-{}", std::process::id()));
    fs::create_dir_all(&folder)?;
    let fails_with = |message: &str| {
        let output = run(&["--model", folder.to_str().unwrap(), "--prompt", "Hello"]);
        let is_explained = String::from_utf8_lossy(&output.stderr).contains(message);
        assert!(
            output.status.code() == Some(1) && is_explained,
            "{output:?}"
        );
    };
    fails_with("cannot read");
    for (config, message) in [
        ("{", "config.json"),
        (r#"{"model_type": "bert"}"#, r#"the model's type is "bert""#),
        (
            r#"{"model_type": "gpt2", "activation_function": "relu"}"#,
            "only \"gelu_new\"",
        ),
        (
            r#"{"model_type": "gpt2", "n_embd": 0}"#,
            "`n_embd` must be a positive integer",
        ),
    ] {
        fs::write(folder.join("config.json"), config)?;
        fails_with(message);
    }
    fs::remove_dir_all(&folder)?;
    fails_with("is neither a folder nor a model's name");
    Ok(())
}
