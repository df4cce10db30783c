//! A process that ends without a sync still gets its kernels' prints and their fault.

use std::sync::{OnceLock, mpsc};
use std::{env, mem, process, thread};

use sarek::Result;
use sarek::prelude::*;

use crate::child::child;
use crate::harness::{on_each_device, selector, watchdog};

#[kernel(block = 1)]
fn say(word: u32) {
    println!("said {word}");
}

#[kernel(block = 1)]
fn poke(at: usize, y: &mut [u32]) {
    y[at] = 1;
}

/// Prints from a launch, a graph and a stream, and then faults. Nothing is waited for or dropped.
fn queue_work() -> Result<()> {
    static GPU: OnceLock<Device> = OnceLock::new();
    let gpu = GPU.get_or_init(|| Device::best().unwrap());
    let one = Grid::blocks(1);
    let stream = gpu.stream()?;
    let mut y = gpu.zeros(4)?;
    let graph = gpu.record(|| say::launch(gpu, one, 2))?;
    say::launch(gpu, one, 1)?;
    graph.replay()?;
    say::launch(&stream, one, 3)?;
    poke::launch(gpu, one, 9, &mut y)?;
    mem::forget((graph, stream, y));
    Ok(())
}

#[test]
#[ignore = "another test runs it, and it ends its process"]
fn end() -> Result<()> {
    mem::forget(watchdog());
    match &*env::var("ENDING").unwrap() {
        "return" => queue_work(),
        "panic" => panic!("after {:?}", queue_work()),
        "exit" => queue_work().map(|()| process::exit(42)),
        "exit beside the launcher" => {
            let (queued, has_queued) = mpsc::channel();
            thread::spawn(move || {
                let _locked = std::io::stdout().lock();
                queued.send(queue_work()).unwrap();
                loop {
                    thread::park();
                }
            });
            has_queued.recv().unwrap()?;
            process::exit(42)
        }
        _ => {
            queue_work()?;
            assert!(Device::best()?.sync().is_err());
            Ok(())
        }
    }
}

#[test]
fn every_way_of_ending_gives_the_prints_in_order_and_the_fault_once() {
    on_each_device(|gpu| {
        for (ending, status, faults) in [
            ("return", 0, 1),
            ("panic", 101, 1),
            #[cfg(unix)]
            ("exit", 42, 1),
            #[cfg(unix)]
            ("exit beside the launcher", 42, 1),
            ("sync", 0, 0),
        ] {
            let variables = [("ENDING", ending), ("SAREK_DEVICE", &selector(gpu)?)];
            let output = child("unsynced::end", &variables);
            let [out, errors] =
                [&output.stdout, &output.stderr].map(|it| str::from_utf8(it).unwrap());
            let words = Vec::from_iter(out.split("said ").skip(1).map(|rest| &rest[..2]));
            let reported = errors.matches("the len is 4 but the index is 9").count();
            assert_eq!(
                (output.status.code(), words, reported),
                (Some(status), vec!["1\n", "2\n", "3\n"], faults),
                "{ending}: {output:?}"
            );
        }
        Ok(())
    });
}
