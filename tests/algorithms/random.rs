//! The random generator, in kernels and on the host.

use sarek::algorithms::Philox;
use sarek::prelude::*;

use crate::devices::on_each_device;

#[kernel]
fn blocks(#[each] input: ([u32; 4], [u32; 2]), #[each] output: &mut [u32; 4]) {
    *output = sarek::algorithms::Philox::block(input.0, input.1);
}

#[device]
fn draws(seed: u64, stream: u64) -> (u32, u64, f64, f32) {
    let mut rng = Philox::new(seed, stream);
    (
        rng.next_u32(),
        rng.next_u64(),
        rng.next_f64(),
        rng.next_f32(),
    )
}

#[kernel]
fn draw(seed: u64, #[each] drawn: &mut (u32, u64, f64, f32)) {
    *drawn = draws(seed, global_id().x as u64);
}

/// The known answers that Philox's authors publish with Random123.
#[test]
fn the_function_gives_the_published_answers() {
    let pi = (
        [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344],
        [0xa4093822, 0x299f31d0],
    );
    let inputs = [([0; 4], [0; 2]), ([!0; 4], [!0; 2]), pi];
    let answers = [
        [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8],
        [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd],
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
    ];
    assert_eq!(
        inputs.map(|(counter, key)| Philox::block(counter, key)),
        answers
    );
    on_each_device(|gpu| {
        let mut found = gpu.zeros(3)?;
        blocks::launch(gpu, &gpu.upload(&inputs)?, &mut found)?;
        assert_eq!(found.to_vec()?, answers);
        Ok(())
    });
}

#[test]
fn a_stream_is_the_blocks_in_order() {
    let mut rng = Philox::at(2 << 32 | 1, 4 << 32 | 3, u32::MAX.into());
    let [a, b, c, d] = Philox::block([!0, 0, 3, 4], [1, 2]);
    let [e, ..] = Philox::block([0, 1, 3, 4], [1, 2]);
    assert_eq!([rng.next_u32(), rng.next_u32(), rng.next_u32()], [a, b, c]);
    assert_eq!(rng.next_u64(), u64::from(e) << 32 | u64::from(d));
}

#[test]
fn kernels_draw_what_the_host_does_and_floats_fill_the_unit_interval() {
    let expected: Vec<_> = (0..4000).map(|stream| draws(7, stream)).collect();
    let mut quarters = [0; 4];
    for value in expected.iter().flat_map(|drawn| [drawn.2, drawn.3.into()]) {
        quarters[(value * 4.0) as usize] += 1;
    }
    assert!(
        quarters.iter().all(|count| (1850..2150).contains(count)),
        "{quarters:?}"
    );
    on_each_device(|gpu| {
        let mut drawn = gpu.zeros(expected.len())?;
        draw::launch(gpu, 7, &mut drawn)?;
        assert!(drawn.to_vec()? == expected);
        Ok(())
    });
}
