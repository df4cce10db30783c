//! Uploads, downloads, copies and fills, through Sarek on each back end and through CUDA's own calls.

use anyhow::{Result, ensure};
use sarek::{Backend, Buffer, Device, Pinned};

use crate::measure::take_turns;
use crate::{Scale, cuda};

const WORD: u32 = 0x1234_5678;

/// Data goes from the host to a first buffer, then to a second, and back to the host.
#[derive(Clone, Copy)]
pub enum Transfer {
    Upload {
        is_pinned: bool,
    },
    Copy,
    /// It sets the second buffer.
    Fill(u32),
    Download {
        is_pinned: bool,
    },
}

const TRANSFERS: [(&str, Transfer); 6] = [
    ("pinned upload", Transfer::Upload { is_pinned: true }),
    ("pinned download", Transfer::Download { is_pinned: true }),
    ("pageable upload", Transfer::Upload { is_pinned: false }),
    ("pageable download", Transfer::Download { is_pinned: false }),
    ("device copy", Transfer::Copy),
    ("fill", Transfer::Fill(WORD)),
];

/// One way of moving data among two device buffers and two of the host's, all of one length.
pub trait Mover {
    fn host(&mut self, is_pinned: bool) -> &mut [u32];
    /// Makes the transfer, and waits for it.
    fn run(&mut self, transfer: Transfer) -> Result<()>;
}

struct Sarek {
    buffers: [Buffer<u32>; 2],
    pinned: Pinned<u32>,
    pageable: Vec<u32>,
}

impl Mover for Sarek {
    fn host(&mut self, is_pinned: bool) -> &mut [u32] {
        if is_pinned {
            &mut self.pinned
        } else {
            &mut self.pageable
        }
    }

    fn run(&mut self, transfer: Transfer) -> Result<()> {
        let [first, second] = &mut self.buffers;
        match transfer {
            Transfer::Upload { is_pinned: true } => first.write(&self.pinned),
            Transfer::Upload { is_pinned: false } => first.write(&self.pageable),
            Transfer::Download { is_pinned: true } => return Ok(second.read(&mut self.pinned)?),
            Transfer::Download { is_pinned: false } => return Ok(second.read(&mut self.pageable)?),
            Transfer::Copy => second.copy_from(first),
            Transfer::Fill(word) => second.fill(word),
        }?;
        Ok(first.device().sync()?)
    }
}

/// `values` is one longer than the buffers, so that each kind of memory sends different data.
fn verify(mover: &mut dyn Mover, values: &[u32]) -> Result<()> {
    for (is_pinned, values) in [(true, &values[1..]), (false, &values[..values.len() - 1])] {
        let download = Transfer::Download { is_pinned };
        mover.host(is_pinned).copy_from_slice(values);
        for transfer in [
            Transfer::Upload { is_pinned },
            Transfer::Fill(WORD),
            download,
        ] {
            mover.run(transfer)?;
        }
        ensure!(
            mover.host(is_pinned).iter().all(|word| *word == WORD),
            "a fill is wrong"
        );
        mover.run(Transfer::Copy)?;
        mover.run(download)?;
        ensure!(mover.host(is_pinned) == values, "a round trip is wrong");
    }
    Ok(())
}

pub fn report(devices: &[Device], scale: &Scale) -> Result<()> {
    // A ratio needs CUDA on the same kind of card.
    let cuda = devices.iter().find(|gpu| gpu.backend() == Backend::Cuda);
    let is_compared = |gpu: &Device| cuda.is_some_and(|cuda| cuda.name() == gpu.name());
    let columns = devices
        .iter()
        .map(|gpu| format!(" Sarek, {} | Speed / raw |", gpu.backend()));
    println!(
        "| Transfer | Size | Raw CUDA |{}",
        columns.collect::<String>()
    );
    println!("|{}", " --- |".repeat(3 + 2 * devices.len()));
    for len in scale.lens {
        let mut movers: Vec<Box<dyn Mover>> = Vec::new();
        for gpu in devices {
            movers.push(Box::new(Sarek {
                buffers: [gpu.zeros(len)?, gpu.zeros(len)?],
                pinned: gpu.pinned(len)?,
                pageable: vec![0; len],
            }));
        }
        if cuda.is_some() {
            movers.push(Box::new(cuda::Transfers::new(len)?));
        }
        let mut random = fastrand::Rng::with_seed(1);
        let values: Vec<_> = (0..=len).map(|_| random.u32(..)).collect();
        movers
            .iter_mut()
            .try_for_each(|mover| verify(&mut **mover, &values))?;
        for (name, transfer) in TRANSFERS {
            let times = take_turns(movers.len(), scale.rounds, |who| movers[who].run(transfer))?;
            let speed = |time: &f64| format!("{:.1} GB/s", 4e-9 * len as f64 / time);
            let raw = times.get(devices.len());
            print!(
                "| {name} | {} KiB | {} |",
                len / 256,
                raw.map_or("-".into(), speed)
            );
            for (gpu, time) in devices.iter().zip(&times) {
                let ratio = raw
                    .filter(|_| is_compared(gpu))
                    .map(|raw| format!("{:.2}", raw / time));
                print!(" {} | {} |", speed(time), ratio.as_deref().unwrap_or("-"));
            }
            println!();
        }
    }
    Ok(())
}
