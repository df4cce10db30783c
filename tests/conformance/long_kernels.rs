//! Kernels that are long enough for the CPU's code to be outlined into functions.

use sarek::prelude::*;

use crate::harness::{on_each_device, singles};

#[device]
mod many {
    use sarek::prelude::*;

    const TABLE: [u32; 6] = [3, 1, 4, 1, 5, 9];

    /// A loop that now and then faults, and a rare way out.
    fn step(mut state: u32) -> Option<u32> {
        for at in 0..(state & 3) as usize {
            state = state * 31 + TABLE[at + (state % 61 == 0) as usize * 4];
        }
        (state % 127 != 0).then_some(state + 1)
    }

    fn four_times(state: u32, f: impl Fn(u32) -> Option<u32>) -> Option<u32> {
        Some(f(f(f(f(state)?)?)?)? ^ state)
    }

    /// 64 loops, with values that live across them and jumps that leave them all.
    pub fn loops(state: u32) -> Option<u32> {
        four_times(state, |state| {
            four_times(state, |state| four_times(state, step))
        })
    }

    pub fn mix(own: u32, neighbour: u32) -> u32 {
        let mut state = own;
        for _ in 0..neighbour & 3 {
            state = state * 31 + neighbour;
        }
        state + 1
    }

    /// 64 loops between 128 barriers.
    pub fn rounds(state: u32, cells: &mut [u32; 8]) -> u32 {
        fn four_times(state: u32, mut f: impl FnMut(u32) -> u32) -> u32 {
            let (a, b) = (f(state), f(!state));
            f(a) ^ f(b) ^ state
        }
        let thread = thread_id().x;
        let mut round = |state| {
            cells[thread] = state;
            barrier();
            let state = mix(state, cells[(thread + 1) % 8]);
            barrier();
            state
        };
        four_times(state, |state| {
            four_times(state, |state| four_times(state, &mut round))
        })
    }
}

agree! {
    for singles(1..200u32) => fn jumps_and_faults_leave_many_loops(seed: u32) -> Option<u32> {
        many::loops(seed)
    }
}

#[test]
fn threads_meet_between_many_loops() {
    #[kernel(block = 8)]
    fn exchange(states: &mut [u32]) {
        let thread = thread_id().x;
        states[thread] = many::rounds(states[thread], shared::<[u32; 8]>());
    }
    fn on_host(states: [u32; 8], depth: u32) -> [u32; 8] {
        if depth == 0 {
            return std::array::from_fn(|at| many::mix(states[at], states[(at + 1) % 8]));
        }
        let inner = [states, states.map(|state| !state)].map(|states| on_host(states, depth - 1));
        let [a, b] = inner.map(|states| on_host(states, depth - 1));
        std::array::from_fn(|at| a[at] ^ b[at] ^ states[at])
    }
    let states = [1, 20, 300, 4001, 50002, 600003, 7, 86];
    on_each_device(|gpu| {
        let mut buffer = gpu.upload(&states)?;
        exchange::launch(gpu, Grid::blocks(1), &mut buffer)?;
        assert_eq!(buffer.to_vec()?, on_host(states, 3));
        Ok(())
    });
}
