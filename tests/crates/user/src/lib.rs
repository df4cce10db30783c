//! Kernels that use another crate's device items. This crate calls Sarek `compute`.
#![forbid(unsafe_code)]
#![deny(
    warnings,
    missing_docs,
    missing_debug_implementations,
    unreachable_pub,
    unused_qualifications,
    unused_results,
    clippy::pedantic
)]

use compute::prelude::*;
#[allow(
    clippy::wildcard_imports,
    reason = "a glob must bring device items in too"
)]
use tools::round::*;
use tools::{WIDTH, hash as mix};

/// Something that a buffer can hold, with a field from the other crate.
#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slot {
    /// Nothing.
    Empty,
    /// A circle.
    Full(Circle),
}

/// Hashes each element, and mirrors each block of them.
#[kernel(block = WIDTH)]
pub fn scramble(input: &[u32], output: &mut [u32]) {
    let mut value = mix(tools::at(input, global_id().x));
    tools::mirror(&mut value);
    output[global_id().x] = value;
}

/// The area in each slot.
#[kernel]
pub fn areas(#[each] slot: Slot, #[each] area: &mut f32) {
    *area = match slot {
        Slot::Empty => Circle(0.0).area(),
        Slot::Full(circle) => circle.area(),
    };
}

mod relay {
    pub(crate) use tools::halve;
}

/// Halves each element, by a function from a private module of the other crate.
#[kernel]
pub fn halves(#[each] value: &mut u32) {
    *value = relay::halve(*value);
}

#[device]
struct Key(u32);

#[device]
tools::impl_hashed!(Key);

#[device]
fn by_macros(value: u32) -> u32 {
    tools::hash_all!(Key(value).hashed(), value + 1, value)
}

/// Hashes each element, by the other crate's macros.
#[kernel]
pub fn hashes(#[each] value: &mut u32) {
    *value = by_macros(*value);
}

#[cfg(test)]
mod tests {
    use super::{
        Circle, Device, Grid, Slot, WIDTH, areas, by_macros, halves, hashes, mix, scramble,
    };

    #[test]
    fn another_crates_items_run_on_every_device() -> compute::Result<()> {
        let input: Vec<u32> = (0..16).collect();
        let expected: Vec<_> = input
            .chunks(WIDTH)
            .flat_map(|block| block.iter().rev())
            .map(|value| mix(value * 2))
            .collect();
        for gpu in Device::all() {
            let (mut input, mut output) = (gpu.upload(&input)?, gpu.zeros(16)?);
            tools::double::launch(&gpu, &mut input)?;
            scramble::launch(&gpu, Grid::threads(16), &input, &mut output)?;
            assert_eq!(output.to_vec()?, expected);

            let mut values = gpu.upload(&[9])?;
            halves::launch(&gpu, &mut values)?;
            assert_eq!(values.to_vec()?, [tools::halve(9)]);

            hashes::launch(&gpu, &mut values)?;
            assert_eq!(values.to_vec()?, [by_macros(tools::halve(9))]);

            let mut sizes = gpu.zeros(2)?;
            areas::launch(
                &gpu,
                &gpu.upload(&[Slot::Empty, Slot::Full(Circle(1.5))])?,
                &mut sizes,
            )?;
            assert_eq!(sizes.to_vec()?, [0.0, Circle(1.5).area()]);

            scramble::launch(&gpu, Grid::threads(8), &input.view(..7)?, &mut output)?;
            let fault = gpu.sync().unwrap_err().to_string();
            assert!(
                fault.contains(&format!("helpers/src/lib.rs:{}", tools::LINE_OF_AT)),
                "{fault}"
            );
        }
        Ok(())
    }
}
