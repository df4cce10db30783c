//! Random operations on a bank of buffers, which run on a device and on the host.

use std::ops::Range;

use fastrand::Rng;
use sarek::{Buffer, Device, Result, Slice};

use crate::kernels::{Kernel, words};

const BUFFERS: usize = 10;
const LEN: usize = 1500;

#[derive(Clone, Copy, Debug)]
enum Action {
    Launch(Kernel),
    Copy,
    Fill,
    Write,
    /// Moves the whole destination to a new buffer, and drops the old one with work queued on it.
    Replace,
    /// Launches on a source that is made for it, and dropped at once.
    Temporary(Kernel),
}

/// A buffer, and where a view of it starts.
type Place = (usize, usize);

#[derive(Clone, Debug)]
pub struct Operation {
    action: Action,
    /// Two ranges of one length, which do not overlap.
    from: Place,
    to: Place,
    len: usize,
    stream: usize,
}

impl Operation {
    fn place(&mut self, random: &mut Rng) {
        let mut place = || {
            // Views that start together can be chained, and the others overlap in part.
            let start = match random.u8(..4) {
                0 => random.usize(..=LEN - self.len),
                _ => random.usize(..2) * LEN / 2,
            };
            (random.usize(..BUFFERS), start)
        };
        loop {
            let from = place();
            let to = place();
            if from.0 != to.0 || from.1.abs_diff(to.1) >= self.len {
                self.from = from;
                self.to = to;
                return;
            }
        }
    }

    fn range(&self, (_, start): Place) -> Range<usize> {
        start..start + self.len
    }
}

/// The body of a loop. Most of it is launches, and neighbours tend to be alike.
pub fn generate(random: &mut Rng, replaces: bool) -> Vec<Operation> {
    let mut len = 300;
    let mut stream = 0;
    let mut is_each = false;
    let operation = |_| {
        if random.u8(..4) == 0 {
            len = random.usize(1..=LEN / 2);
            stream = random.usize(..);
            is_each = random.bool();
        }
        let kernels = if is_each {
            &Kernel::EACH[..]
        } else {
            &Kernel::OTHERS
        };
        let kernel = kernels[random.usize(..kernels.len())];
        let action = match random.u8(..28) {
            0 => Action::Copy,
            1 => Action::Fill,
            2 => Action::Write,
            3 if replaces => Action::Replace,
            4 => Action::Temporary(kernel),
            _ => Action::Launch(kernel),
        };
        let (from, to) = Default::default();
        let mut operation = Operation {
            action,
            from,
            to,
            len,
            stream,
        };
        operation.place(random);
        operation
    };
    (0..12).map(operation).collect()
}

/// Moves some views, so that the same kernels meet other conflicts and sizes.
pub fn disturb(body: &mut [Operation], random: &mut Rng) {
    for _ in 0..2 {
        let operation = &mut body[random.usize(..body.len())];
        operation.len = random.usize(1..=LEN / 2);
        operation.place(random);
    }
}

/// What the buffers should hold.
pub struct Model(Vec<Vec<u32>>);

impl Model {
    pub fn new(seed: u64) -> Self {
        Self(Vec::from_iter(
            (0..BUFFERS as u64).map(|at| words(seed << 8 | at, LEN)),
        ))
    }

    pub fn run(&mut self, body: &[Operation], step: u32) {
        for operation in body {
            let x = self.0[operation.from.0][operation.range(operation.from)].to_vec();
            let y = &mut self.0[operation.to.0][operation.range(operation.to)];
            match operation.action {
                Action::Launch(kernel) => kernel.on_host(step, &x, y),
                Action::Copy => y.copy_from_slice(&x),
                Action::Fill => y.fill(step),
                Action::Write => y.copy_from_slice(&words(step.into(), x.len())),
                Action::Replace => {}
                Action::Temporary(kernel) => {
                    let mut made = vec![0; x.len()];
                    Kernel::Add.on_host(step, &x, &mut made);
                    kernel.on_host(step, &made, y);
                }
            }
        }
    }
}

/// The buffers, and the streams that take turns at them.
pub struct Bank {
    buffers: Vec<Buffer<u32>>,
    streams: Vec<Device>,
}

impl Bank {
    pub fn new(model: &Model, streams: Vec<Device>) -> Result<Self> {
        let contents = model.0.iter().zip(streams.iter().cycle());
        let buffers = contents.map(|(words, stream)| stream.upload(words));
        Ok(Self {
            buffers: buffers.collect::<Result<_>>()?,
            streams,
        })
    }

    pub fn run(&mut self, body: &[Operation], step: u32) -> Result<()> {
        for operation in body {
            let gpu = &self.streams[operation.stream % self.streams.len()];
            let buffers = &mut self.buffers;
            match operation.action {
                Action::Launch(kernel) => {
                    views(buffers, operation, |x, y| kernel.launch(gpu, step, x, y))
                }
                Action::Copy => views(buffers, operation, |x, y| y.copy_from(x)),
                Action::Fill => views(buffers, operation, |_, y| y.fill(step)),
                Action::Write => views(buffers, operation, |x, y| {
                    y.write(&words(step.into(), x.len()))
                }),
                Action::Replace => {
                    let old = std::mem::replace(&mut buffers[operation.to.0], gpu.zeros(LEN)?);
                    buffers[operation.to.0].copy_from(&old)
                }
                Action::Temporary(kernel) => views(buffers, operation, |x, y| {
                    let mut made = gpu.zeros(x.len())?;
                    Kernel::Add.launch(gpu, step, x, &mut made)?;
                    kernel.launch(gpu, step, &made, y)
                }),
            }?;
        }
        Ok(())
    }

    /// Whether every buffer holds what it should.
    pub fn matches(&self, model: &Model) -> Result<bool> {
        let found = self.buffers.iter().map(|buffer| buffer.to_vec());
        Ok(found.collect::<Result<Vec<_>>>()? == model.0)
    }
}

fn views(
    buffers: &mut [Buffer<u32>],
    operation: &Operation,
    work: impl FnOnce(&Slice<u32>, &mut Slice<u32>) -> Result<()>,
) -> Result<()> {
    let from = operation.range(operation.from);
    let to = operation.range(operation.to);
    if let Ok([x, y]) = buffers.get_disjoint_mut([operation.from.0, operation.to.0]) {
        return work(&x.view(from)?, &mut y.view_mut(to)?);
    }
    let (mut front, mut back) = buffers[operation.to.0].split_at_mut(from.start.max(to.start))?;
    match from.start < to.start {
        true => work(&front.view(from)?, &mut back.view_mut(..operation.len)?),
        false => work(&back.view(..operation.len)?, &mut front.view_mut(to)?),
    }
}
