//! The child process that runs `peers.py`, whose header has the protocol.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

pub struct Python {
    child: Child,
    output: BufReader<ChildStdout>,
    /// Triton reads a kernel's source from its file.
    script: PathBuf,
    /// Of PyTorch and Triton.
    pub versions: String,
}

pub struct Answer {
    /// Samples of the result, computed in `f32`.
    pub reference: Vec<f32>,
    /// Each peer's name and seconds.
    pub peers: Vec<(String, f64)>,
}

impl Python {
    pub fn start(rounds: usize) -> Result<Self> {
        let script = env::temp_dir().join(format!("sarek_peers_{}.py", std::process::id()));
        fs::write(&script, include_str!("peers.py"))?;
        let mut command = Command::new("python3");
        command.arg(&script).arg(rounds.to_string());
        // Others may write to the script's folder, so nothing is imported from there.
        command.env("PYTHONSAFEPATH", "1");
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.context("python3 did not start")?;
        let mut python = Self {
            output: BufReader::new(child.stdout.take().expect("it is piped")),
            child,
            script,
            versions: String::new(),
        };
        python.versions = python.line()?;
        Ok(python)
    }

    fn line(&mut self) -> Result<String> {
        let mut line = String::new();
        let len = self.output.read_line(&mut line)?;
        ensure!(len > 0, "peers.py has ended. It needs PyTorch and Triton");
        Ok(line.trim_end().to_owned())
    }

    pub fn ask(&mut self, request: &str) -> Result<Answer> {
        writeln!(self.child.stdin.as_ref().expect("it is piped"), "{request}")?;
        let line = self.line()?;
        let fields = Vec::from_iter(line.split('\t'));
        let peers = fields[1..].as_chunks().0.iter();
        Ok(Answer {
            reference: fields[0]
                .split(' ')
                .map(str::parse)
                .collect::<Result<_, _>>()?,
            peers: (peers.map(|&[name, time]| Ok((name.to_owned(), time.parse()?))))
                .collect::<Result<_>>()?,
        })
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        // This closes the child's input first, which ends it.
        _ = self.child.wait();
        _ = fs::remove_file(&self.script);
    }
}
