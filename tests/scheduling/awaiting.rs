//! Transfers that are futures.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::{Context, Poll, Wake, Waker};

use pollster::block_on;
use sarek::prelude::*;
use sarek::{Backend, Error};

use crate::kernels::{Kernel, poke, words};
use crate::{eventually, fault, on_each_device};

#[test]
fn a_read_sees_the_launches_before_it_and_none_after() {
    on_each_device(|gpu| {
        let mut y = gpu.zeros::<u32>(2)?;
        let flags = gpu.upload(&[(true, 7u16), (false, 8)])?;
        let mut reads = Vec::new();
        for _ in 0..20 {
            poke::launch(gpu, Grid::blocks(1), 1, &mut y)?;
            reads.push(y.view(1..)?.to_vec_async()?);
        }
        let empty = y.view(..0)?.to_vec_async()?;
        let converted = flags.to_vec_async()?;
        drop((y, flags));
        for (read, count) in reads.into_iter().zip(1..21).rev() {
            assert_eq!(block_on(read)?, [count]);
        }
        assert_eq!(
            (empty.wait()?, converted.wait()?),
            (vec![], vec![(true, 7), (false, 8)])
        );
        Ok(())
    });
}

#[kernel]
fn churn(iterations: u32, #[each] y: &mut u32) {
    for _ in 0..iterations {
        *y = *y * *y + 12345;
    }
}

struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, SeqCst);
    }
}

#[test]
fn a_poll_returns_while_the_device_works_and_the_task_is_woken() {
    on_each_device(|gpu| {
        let mut y = gpu.zeros::<u32>(256)?;
        let iterations = 60_000;
        let launches = 50;
        drop(y.to_vec_async()?);
        (0..launches).try_for_each(|_| churn::launch(gpu, iterations, &mut y))?;
        let mut read = pin!(y.to_vec_async()?);
        let flag = Arc::new(Flag(false.into()));
        let waker = Waker::from(Arc::clone(&flag));
        let mut poll = || read.as_mut().poll(&mut Context::from_waker(&waker));
        let mut outcome = poll();
        assert_eq!(outcome.is_ready(), gpu.backend() == Backend::Cpu);
        if outcome.is_pending() {
            eventually(|| flag.0.load(SeqCst));
            outcome = poll();
        }
        let expected = (0..iterations * launches).fold(0u32, |y, _| y * y + 12345);
        assert_eq!(outcome, Poll::Ready(Ok(vec![expected; 256])));
        Ok(())
    });
}

#[test]
fn every_read_after_a_fault_gives_it() {
    on_each_device(|gpu| {
        let stream = gpu.stream()?;
        let mut y = gpu.zeros::<u32>(1)?;
        for launcher in [gpu, &stream] {
            poke::launch(launcher, Grid::blocks(1), 1, &mut y)?;
            for read in [y.to_vec_async()?, y.to_vec_async()?] {
                assert_eq!(fault(block_on(read)).0, "poke");
            }
            y.fill(3)?;
            assert_eq!(block_on(y.to_vec_async()?)?, [3]);
        }
        assert_eq!(fault(stream.sync()).0, "poke");
        Ok(())
    });
}

#[test]
fn a_long_read_gives_a_fault_that_its_source_reports_first() {
    on_each_device(|gpu| {
        let faulty = gpu.stream()?;
        let reader = gpu.stream()?;
        let len = 1 << 24;
        let mut y = faulty.zeros::<u32>(len)?;
        let out = gpu.pinned(len)?;
        poke::launch(&faulty, Grid::blocks(1), len, &mut y)?;
        let read = reader.read_async(&y, out)?;
        assert_eq!(fault(faulty.sync()).0, "poke");
        assert_eq!(fault(read.wait().map(drop)).0, "poke");
        Ok(())
    });
}

#[test]
fn pinned_memory_goes_through_a_pipeline_of_streams() {
    on_each_device(|gpu| {
        let len = 300_000;
        let up = gpu.stream()?;
        let down = gpu.stream()?;
        let (mut x, mut y, mut expected) = (gpu.zeros(len)?, gpu.zeros(len)?, vec![0; len]);
        let mut stages = Vec::new();
        for step in 0..4 {
            let mut input = gpu.pinned(len)?;
            input.copy_from_slice(&words(step.into(), len));
            Kernel::Add.on_host(step, &input, &mut expected);
            let written = up.write_async(&mut x, input)?;
            Kernel::Add.launch(gpu, step, &x, &mut y)?;
            stages.push((
                written,
                down.read_async(&y, gpu.pinned(len)?)?,
                expected.clone(),
            ));
        }
        for (seed, (written, read, expected)) in (0..).zip(stages) {
            assert!(*block_on(read)? == expected && *written.wait()? == words(seed, len));
        }
        Ok(())
    });
}

#[test]
fn a_refusal_gives_the_memory_back() {
    on_each_device(|gpu| {
        let mut y = gpu.zeros::<u32>(3)?;
        let mut values = gpu.pinned::<u32>(2)?;
        values.fill(6);
        let (error, values) = gpu.write_async(&mut y, values).unwrap_err().into_parts();
        assert_eq!(
            (error, &*values),
            (Error::Length { from: 2, to: 3 }, &[6, 6][..])
        );
        for other in Device::all().iter().filter(|other| *other != gpu) {
            let error = gpu
                .read_async(&y, other.pinned(3)?)
                .unwrap_err()
                .to_string();
            assert_eq!(
                error,
                format!("the pinned memory belongs to another device, {other}")
            );
            let error = other
                .read_async(&y, other.pinned(3)?)
                .unwrap_err()
                .to_string();
            assert_eq!(
                error,
                format!("the buffer belongs to another device, {gpu}")
            );
        }
        Ok(())
    });
}
