//! Chains of dependent launches of one block each, through Sarek and through the bare drivers.
//!
//! Every side runs code that Sarek compiled. Sarek's time includes testing the precondition of the
//! kernel's unchecked variant. The direct baselines run the checked variant.

use anyhow::{Result, ensure};
use sarek::ir::Input;
use sarek::prelude::*;
use sarek::{Backend, Compiled};

use crate::measure::take_turns;
use crate::{Scale, cuda, vulkan};

/// The elements in each of the two buffers, and the threads in a block.
pub const LEN: usize = 256;

/// The launches per submission that the direct Vulkan baseline tries. The fastest counts.
const BATCHES: [u32; 4] = [64, 128, 256, 2048];

#[kernel]
fn add(step: u32, x: &[u32], y: &mut [u32]) {
    let i = global_id().x;
    if i < y.len() {
        y[i] = y[i].wrapping_add(x[i] ^ step);
    }
}

#[kernel]
fn mix(step: u32, x: &[u32], y: &mut [u32]) {
    let i = global_id().x;
    if i < y.len() {
        y[i] ^= x[i].wrapping_mul(step);
    }
}

/// Kernel `k` reads buffer `k` and writes the other.
pub fn kernels() -> [&'static Compiled; 2] {
    [add::compiled(), mix::compiled()]
}

/// The argument block that both kernels take, with room for addresses, and the offset of `step` in it.
pub fn block() -> (Vec<u8>, usize) {
    let layout = add::compiled().layout();
    assert_eq!(layout, mix::compiled().layout());
    let mut block = vec![0; layout.size_with_addresses() as usize];
    let mut step = 0;
    for field in layout.fields() {
        let at = field.offset as usize;
        match field.input {
            Input::Len(_) => block[at..at + 4].copy_from_slice(&(LEN as u32).to_ne_bytes()),
            Input::Arg(..) => step = at,
            _ => {}
        }
    }
    (block, step)
}

/// One way of launching the kernels, on two buffers of its own that start as zeros.
pub trait Launcher {
    /// Queues one of the [`kernels`].
    fn launch(&mut self, kernel: usize, step: u32) -> Result<()>;
    /// Waits for all that is queued.
    fn wait(&mut self) -> Result<()>;
    /// The second buffer, once nothing is queued.
    fn output(&mut self) -> Result<Vec<u32>>;
}

struct Sarek([Buffer<u32>; 2]);

impl Launcher for Sarek {
    fn launch(&mut self, kernel: usize, step: u32) -> Result<()> {
        let [x, y] = &mut self.0;
        let grid = Grid::threads(LEN);
        Ok(match kernel {
            0 => add::launch(x.device(), grid, step, x, y),
            _ => mix::launch(y.device(), grid, step, y, x),
        }?)
    }

    fn wait(&mut self) -> Result<()> {
        Ok(self.0[0].device().sync()?)
    }

    fn output(&mut self) -> Result<Vec<u32>> {
        Ok(self.0[1].to_vec()?)
    }
}

/// What every element of each buffer should hold.
struct Expected([u32; 2]);

impl Launcher for Expected {
    fn launch(&mut self, kernel: usize, step: u32) -> Result<()> {
        let [x, y] = &mut self.0;
        match kernel {
            0 => *y = y.wrapping_add(*x ^ step),
            _ => *x ^= y.wrapping_mul(step),
        }
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        Ok(())
    }

    fn output(&mut self) -> Result<Vec<u32>> {
        Ok(vec![self.0[1]; LEN])
    }
}

struct Chain {
    launches: u32,
    /// How many kernels take turns.
    kernels: u32,
    /// Whether the host waits after every launch, or only after the last.
    waits: bool,
}

impl Chain {
    fn run(&self, launcher: &mut dyn Launcher) -> Result<()> {
        for step in 0..self.launches {
            launcher.launch((step % self.kernels) as usize, step)?;
            if self.waits || step + 1 == self.launches {
                launcher.wait()?;
            }
        }
        Ok(())
    }
}

/// Sarek, and then each direct baseline.
fn launchers(gpu: &Device) -> Result<Vec<Box<dyn Launcher>>> {
    let mut all: Vec<Box<dyn Launcher>> = vec![Box::new(Sarek([gpu.zeros(LEN)?, gpu.zeros(LEN)?]))];
    if gpu.backend() == Backend::Cuda {
        all.push(Box::new(cuda::Launches::new()?));
    } else {
        let context = vulkan::Context::open(gpu.name())?;
        for batch in BATCHES {
            all.push(Box::new(vulkan::Launches::new(context, batch)?));
        }
    }
    Ok(all)
}

pub fn report(devices: &[Device], scale: &Scale) -> Result<()> {
    let queued = |kernels| Chain {
        launches: scale.launches,
        kernels,
        waits: false,
    };
    let awaited = Chain {
        launches: scale.launches / 32,
        kernels: 1,
        waits: true,
    };
    let chains = [
        ("queued, one kernel", queued(1)),
        ("queued, two kernels that swap buffers", queued(2)),
        ("awaited one by one", awaited),
    ];
    println!("| Launches | Back end | Raw | Sarek | Sarek's time / raw |");
    println!("| --- | --- | --- | --- | --- |");
    for gpu in devices {
        let mut launchers = launchers(gpu)?;
        let mut expected = Expected([0; 2]);
        for (name, chain) in &chains {
            let mut runs = 0;
            let times = take_turns(launchers.len(), scale.rounds, |who| {
                runs += u32::from(who == 0);
                chain.run(&mut *launchers[who])
            })?;
            (0..runs).try_for_each(|_| chain.run(&mut expected))?;
            for (who, launcher) in launchers.iter_mut().enumerate() {
                let is_right = launcher.output()? == expected.output()?;
                ensure!(
                    is_right,
                    "launcher {who} on {gpu} gave a wrong result: {name}"
                );
            }
            let raw = times[1..].iter().copied().fold(f64::INFINITY, f64::min);
            let [raw, sarek] = [raw, times[0]].map(|time| time * 1e6 / f64::from(chain.launches));
            let backend = gpu.backend();
            let ratio = sarek / raw;
            println!("| {name} | {backend} | {raw:.2} µs | {sarek:.2} µs | {ratio:.2} |");
        }
    }
    println!();
    report_changing_sizes(devices, scale)
}

/// What specialisation costs a program that gains nothing from it, since each launch has a new length.
fn report_changing_sizes(devices: &[Device], scale: &Scale) -> Result<()> {
    // Smaller launches are not even profiled.
    const LONGEST: usize = 1 << 14;
    let len_at = |step: u32| LONGEST - step as usize * 37 % (LONGEST / 2);
    println!("| Launches | Back end | Specialisation off | On | On / off |");
    println!("| --- | --- | --- | --- | --- |");
    for gpu in devices {
        let x = gpu.zeros::<u32>(LONGEST)?;
        let mut y = gpu.zeros::<u32>(LONGEST)?;
        let mut runs = 0;
        let times = take_turns(2, scale.rounds, |who| {
            runs += 1;
            gpu.set_specialization(who == 1)?;
            for step in 0..scale.launches {
                let mut y = y.view_mut(..len_at(step))?;
                add::launch(gpu, Grid::threads(y.len()), step, &x, &mut y)?;
            }
            Ok(gpu.sync()?)
        })?;
        gpu.set_specialization(true)?;
        let expected = (0..LONGEST).map(|at| {
            let steps = (0..scale.launches).filter(|step| at < len_at(*step));
            steps.sum::<u32>().wrapping_mul(runs)
        });
        let is_right = expected.eq(y.to_vec()?);
        ensure!(is_right, "changing sizes gave a wrong result on {gpu}");
        let [off, on] = [0, 1].map(|who| times[who] * 1e6 / f64::from(scale.launches));
        let name = "queued, a new size each time";
        let backend = gpu.backend();
        let ratio = on / off;
        println!("| {name} | {backend} | {off:.2} µs | {on:.2} µs | {ratio:.3} |");
    }
    Ok(())
}
