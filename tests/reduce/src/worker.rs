//! Runs cases on the Vulkan device in a child process, since a driver may crash or hang.
//!
//! The child reads a case up to a zero byte, and answers with a line.

use std::io::{BufRead, BufReader, Write, stdin};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use sarek_core::layout::Layout;
use sarek_core::legalize::Legalized;
use sarek_core::text;
use sarek_rt::{Args, Compiled, Device, Embedded, Error, Grid};

use crate::case::{Case, Output, REPORT_WORDS};
use crate::search::Answer;

/// The argument that makes this program a child.
pub const FLAG: &str = "--worker";

/// What starts each of the child's own lines, as a driver may print too.
const MARK: &str = "sarek-reduce: ";

const PATIENCE: Duration = Duration::from_secs(30);

pub struct Worker {
    child: Child,
    lines: Receiver<String>,
}

impl Worker {
    pub fn start() -> Result<Self> {
        let mut child = Command::new(std::env::current_exe()?)
            .arg(FLAG)
            // Drivers would keep each of thousands of shaders.
            .env("__GL_SHADER_DISK_CACHE", "0")
            .env("MESA_SHADER_CACHE_DISABLE", "true")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let output = BufReader::new(child.stdout.take().context("the output is piped")?);
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            let lines = output.lines().map_while(Result::ok);
            let mut own = lines.filter_map(|line| Some(line.strip_prefix(MARK)?.to_owned()));
            own.try_for_each(|line| sender.send(line))
        });
        lines.recv().context("there is no Vulkan device")?;
        Ok(Self { child, lines })
    }

    pub fn run(&mut self, case: &Case) -> Result<Answer> {
        let input = self.child.stdin.as_mut().context("the input is piped")?;
        input.write_all((case.print() + "\0").as_bytes())?;
        let problem = match self.lines.recv_timeout(PATIENCE) {
            Ok(line) => match line.split_once(' ') {
                Some(("gave", words)) => return Ok(Ok(read_output(words, case.calls.len())?)),
                Some(("refused", why)) => return Ok(Err(why.into())),
                Some(("failed", why)) => why.into(),
                _ => bail!("the child process said `{line}`"),
            },
            Err(RecvTimeoutError::Timeout) => "the driver hung".into(),
            Err(RecvTimeoutError::Disconnected) => {
                format!("the process ended: {}", self.child.wait()?)
            }
        };
        *self = Self::start()?;
        Ok(Err(problem))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // It may have ended already.
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn read_output(words: &str, calls: usize) -> Result<Output> {
    let words: Vec<_> = words.split(' ').collect();
    let (hashes, report) = words.split_at(calls);
    Ok(Output {
        hashes: hashes
            .iter()
            .map(|word| word.parse())
            .collect::<Result<_, _>>()?,
        report: report
            .iter()
            .map(|word| word.parse())
            .collect::<Result<_, _>>()?,
    })
}

/// The child's side.
pub fn serve() -> Result<()> {
    let device = Device::named("vulkan")?;
    println!("{MARK}ready");
    for text in stdin().lock().split(0) {
        let target = device.shader_target()?;
        let case = Case::parse(&String::from_utf8(text?)?, target)?;
        let legalized = Legalized {
            tensor_maps: Vec::new(),
            kernel: case.kernel.clone(),
            layout: Layout::of(&case.kernel),
            target,
        };
        let spirv = legalized.spirv()?;
        let kernel = Compiled::new(Embedded {
            code: Some(("", "", spirv.leak())),
            ..Embedded::ir(text::print(&case.kernel).leak())
        })
        .for_one_device();
        match launch(&device, &kernel, &case) {
            Ok(Output { hashes, report }) => {
                let words = hashes.into_iter().chain(report.into_iter().map(u64::from));
                let words: Vec<_> = words.map(|word| word.to_string()).collect();
                println!("{MARK}gave {}", words.join(" "));
            }
            Err(error @ Error::Build { .. }) => println!("{MARK}refused {error}"),
            Err(error) => println!("{MARK}failed {error}"),
        }
    }
    Ok(())
}

fn launch(device: &Device, kernel: &Compiled, case: &Case) -> sarek_rt::Result<Output> {
    let (calls, pool) = (device.upload(&case.calls)?, device.upload(&case.pool)?);
    let (mut hashes, mut report) = (device.zeros(calls.len())?, device.zeros(REPORT_WORDS)?);
    let mut args = Args::new();
    args.set_slice(0, &calls).set_slice_mut(1, &mut hashes);
    args.set_slice_mut(2, &mut report).set_slice(3, &pool);
    kernel.launch(device, Grid::blocks(case.blocks() as usize), &args)?;
    Ok(Output {
        hashes: hashes.to_vec()?,
        report: report.to_vec()?,
    })
}
