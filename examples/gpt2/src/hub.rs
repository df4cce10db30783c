//! Downloads a model's files from the Hugging Face hub, or from the mirror that `HF_ENDPOINT` names.
//!
//! A file is fetched once, into `sarek-gpt2` in the user's cache folder, which may be deleted at any time.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::Duration;
use std::{env, io, process};

use anyhow::{Context, Result, ensure};

/// How long the server may stay silent.
const PATIENCE: Duration = Duration::from_secs(300);

/// The local copy of `file` in the model of a name such as `distilbert/distilgpt2`.
pub fn fetch(model: &str, file: &str) -> Result<PathBuf> {
    let is_word = |word: &str| {
        word.starts_with(|first: char| first.is_ascii_alphanumeric())
            && word
                .chars()
                .all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
    };
    ensure!(
        model.splitn(2, '/').all(is_word),
        "`{model}` is neither a folder nor a model's name"
    );
    let caches = dirs::cache_dir().context("this user has no cache folder")?;
    let folder = caches.join("sarek-gpt2").join(model);
    let path = folder.join(file);
    if path.exists() {
        return Ok(path);
    }

    let hub = env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    let url = format!("{}/{model}/resolve/main/{file}", hub.trim_end_matches('/'));
    let agent = ureq::builder()
        .try_proxy_from_env(true)
        .timeout_read(PATIENCE);
    let response = (agent.build().get(&url).call())
        .with_context(|| format!("`{model}` is no folder, and the hub gave no {file} for it"))?;
    eprintln!("downloading {url}");
    // The file gets its name only once it is whole.
    let partial = folder.join(format!("{file}.{}.part", process::id()));
    let saved = fs::create_dir_all(&folder)
        .and_then(|()| io::copy(&mut response.into_reader(), &mut File::create(&partial)?))
        .and_then(|_| fs::rename(&partial, &path));
    if saved.is_err() {
        _ = fs::remove_file(&partial);
    }
    saved.with_context(|| format!("cannot download {url} to {}", path.display()))?;
    Ok(path)
}
