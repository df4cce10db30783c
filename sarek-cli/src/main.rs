//! The `sarek` command. `sarek devices` lists a machine's devices, as text or as JSON.

mod json;
mod survey;
mod text;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

use survey::Survey;

/// Tools for Sarek, which runs Rust kernels on CUDA, Vulkan or the CPU.
#[derive(Parser)]
#[command(name = "sarek", version)]
enum Command {
    /// Lists each device and what it can do, and says why any back end is absent
    Devices {
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
}

fn main() -> ExitCode {
    let Command::Devices { json } = Command::parse();
    let survey = Survey::take();
    let mut out = io::stdout().lock();
    let written = match json {
        true => writeln!(out, "{:#}", json::describe(&survey)),
        false => text::describe(&survey, &mut out),
    };
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            eprintln!("error: the list could not be written: {error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
