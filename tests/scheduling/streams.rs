//! Streams share buffers in program order, and report the faults that their results depend on.

use sarek::prelude::*;
use sarek::{Error, Result};

use crate::kernels::{Kernel, poke, words};
use crate::{fault, on_each_device};

#[test]
fn long_work_passes_from_stream_to_stream_in_order() {
    on_each_device(|gpu| {
        let streams = [gpu.stream()?, gpu.stream()?, gpu.stream()?];
        let mut expected = [words(1, 1 << 20), words(2, 1 << 20)];
        let mut buffers = [streams[0].upload(&expected[0])?, gpu.upload(&expected[1])?];
        for (step, stream) in (0..6).zip(streams.iter().cycle()) {
            let [x, y] = &mut buffers;
            let [host_x, host_y] = &mut expected;
            Kernel::Add.launch(stream, step, x, y)?;
            Kernel::Add.on_host(step, host_x, host_y);
            buffers.reverse();
            expected.reverse();
        }
        assert!([buffers[0].to_vec()?, buffers[1].to_vec()?] == expected);
        Ok(())
    });
}

#[test]
fn events_order_streams_and_devices() {
    on_each_device(|gpu| {
        let first = gpu.stream()?;
        let mut y = gpu.zeros::<u32>(1)?;
        poke::launch(&first, Grid::blocks(1), 0, &mut y)?;
        let event = first.event()?;
        for device in Device::all() {
            let second = device.stream()?;
            second.wait_for(&event)?;
            second.event()?.wait()?;
            assert!(event.is_reached()?);
        }
        assert_eq!(y.to_vec()?, [1]);
        Ok(())
    });
}

fn spoil(stream: &Device) -> Result<Buffer<u32>> {
    let mut y = stream.zeros::<u32>(4)?;
    poke::launch(stream, Grid::blocks(1), 4, &mut y)?;
    Ok(y)
}

#[test]
fn a_fault_reaches_each_stream_that_used_its_results_and_no_other() {
    on_each_device(|gpu| {
        let [faulty, second, third, apart] = [(); 4].map(|()| gpu.stream().unwrap());
        let mut y = second.zeros(4)?;
        let mut z = third.zeros(4)?;
        let own = apart.zeros::<u32>(4)?;
        let x = spoil(&faulty)?;
        y.copy_from(&x)?;
        z.copy_from(&y)?;
        assert_eq!(own.to_vec()?, [0; 4]);
        for stream in [&third, &faulty, &second] {
            assert_eq!(fault(stream.sync()).0, "poke");
            stream.sync()?;
        }
        Ok(())
    });
}

#[test]
fn a_read_on_the_main_stream_and_the_device_report_another_streams_fault() {
    on_each_device(|gpu| {
        let stream = gpu.stream()?;
        let mut y = gpu.zeros::<u32>(4)?;
        poke::launch(&stream, Grid::blocks(1), 9, &mut y)?;
        assert_eq!(
            fault(y.to_vec()).1,
            "index out of bounds: the len is 4 but the index is 9"
        );
        assert_eq!(fault(gpu.sync()).0, "poke");
        drop((spoil(&stream)?, stream));
        assert_eq!(fault(gpu.sync()).0, "poke");
        Ok(())
    });
}

#[test]
fn a_fault_still_spreads_after_a_third_stream_has_reported_it() {
    on_each_device(|gpu| {
        let faulty = gpu.stream()?;
        let third = gpu.stream()?;
        let mut y = gpu.zeros::<u32>(4)?;
        poke::launch(&faulty, Grid::blocks(1), 4, &mut y)?;
        third.zeros(4)?.copy_from(&y)?;
        assert_eq!(fault(third.sync()).0, "poke");
        assert_eq!(fault(y.to_vec()).0, "poke");
        assert_eq!(fault(faulty.sync()).0, "poke");
        Ok(())
    });
}

#[test]
fn an_empty_argument_outlasts_another_streams_launch() {
    on_each_device(|gpu| {
        let stream = gpu.stream()?;
        let empty = gpu.zeros::<u32>(0)?;
        let mut y = stream.upload(&[0u32])?;
        gpu.sync()?;
        Kernel::Mirror.launch(&stream, 0, &empty, &mut y)?;
        drop(empty);
        gpu.trim()?;
        assert_eq!(y.to_vec()?, [9]);
        Ok(())
    });
}

#[test]
fn a_device_has_63_streams_at_once_and_any_number_in_turn() {
    on_each_device(|gpu| {
        let mut y = gpu.zeros::<u32>(1)?;
        (0..100).try_for_each(|_| poke::launch(&*gpu.stream()?, Grid::blocks(1), 0, &mut y))?;
        assert_eq!(y.to_vec()?, [100]);
        if gpu.backend() == sarek::Backend::Cpu {
            let buffers = (0..63).map(|_| gpu.stream()?.zeros::<u8>(1));
            let mut buffers = buffers.collect::<Result<Vec<_>>>()?;
            assert!(matches!(
                gpu.stream(),
                Err(Error::Limit {
                    needed: 64,
                    limit: 63,
                    ..
                })
            ));
            buffers.pop();
            gpu.stream()?;
        }
        Ok(())
    });
}
