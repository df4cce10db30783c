//! The rest of the API, on the checked device.

use std::process::Command;

use sarek::prelude::*;
use sarek::{Backend, Error};

use crate::{is_quiet, reports};

#[kernel(block = 4)]
fn spread(step: usize, y: &mut [u32]) {
    y[thread_id().x * step] += 1; // @add
}

const RACE: &str = "kernel `spread` faulted at @add: data race on `y[0]`: thread 0 of block 0 writes \
                    it at @add, and thread 1 of block 0 reads it at @add";

#[test]
fn it_is_used_only_where_it_is_named() {
    assert!(
        Device::all()
            .iter()
            .all(|gpu| gpu.backend() != Backend::Checked)
    );
    assert_eq!(Device::named("checked:0"), Device::named("checked"));
    let absent = Device::named("checked:8").unwrap_err().to_string();
    assert!(
        absent.contains("checked:2 is interpreter with subgroups of 8 (checked)"),
        "{absent}"
    );
}

#[test]
fn the_first_fault_is_reported_and_the_device_goes_on() {
    let launch =
        |gpu: &Device, step| spread::launch(gpu, Grid::blocks(1), step, &mut gpu.zeros(4)?);
    reports(
        |gpu| [1, 2, 0].into_iter().try_for_each(|step| launch(gpu, step)),
        "kernel `spread` faulted at @add: index out of bounds: the len is 4 but the index is 4",
    );
    reports(
        |gpu| [0, 2].into_iter().try_for_each(|step| launch(gpu, step)),
        RACE,
    );
    is_quiet(|gpu| launch(gpu, 1));
}

#[test]
fn a_stream_reports_its_own_faults() {
    reports(
        |gpu| {
            let good = gpu.stream()?;
            let bad = gpu.stream()?;
            let mut x = good.zeros(4)?;
            let mut y = bad.zeros(4)?;
            spread::launch(&bad, Grid::blocks(1), 0, &mut y)?;
            spread::launch(&good, Grid::blocks(1), 1, &mut x)?;
            assert_eq!(x.to_vec(), Ok(vec![1; 4]));
            pollster::block_on(y.to_vec_async()?).map(drop)
        },
        RACE,
    );
}

#[test]
fn each_replay_of_a_graph_is_checked() {
    let replay = |step| {
        move |gpu: &Device| {
            let mut y = gpu.zeros(4)?;
            let graph = gpu.record(|| spread::launch(gpu, Grid::blocks(1), step, &mut y))?;
            assert_eq!(gpu.sync(), Ok(()));
            graph.replay().and_then(|()| graph.replay())?;
            assert_eq!(y.to_vec()?, [2; 4]);
            Ok(())
        }
    };
    is_quiet(replay(1));
    reports(replay(0), RACE);
}

#[test]
fn a_grid_past_the_limit_is_refused() {
    is_quiet(|gpu| {
        let refused = spread::launch(gpu, Grid::blocks((1 << 16, 1 << 16)), 1, &mut gpu.zeros(4)?);
        assert!(
            matches!(
                refused,
                Err(Error::Limit {
                    needed: 0x1_0000_0000,
                    ..
                })
            ),
            "{refused:?}"
        );
        Ok(())
    });
}

/// It runs itself in a process of its own, to choose the device and to read what is printed.
#[test]
fn prints_come_once_and_before_a_fault() {
    #[kernel(block = 2)]
    fn talk(from: u8) {
        let all = subgroup::all(true);
        println!("<{} {all}>", from - thread_id().x as u8);
    }
    if std::env::var_os("SAREK_TALK").is_some() {
        let gpu = Device::best().unwrap();
        for from in [5, 0] {
            talk::launch(&gpu, Grid::blocks(1), from).unwrap();
        }
        return println!("<{:?}>", gpu.sync().is_err());
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["prints_come_once", "--nocapture"]);
    let output = child
        .env("SAREK_TALK", "1")
        .env("SAREK_DEVICE", "checked")
        .output();
    let text = String::from_utf8(output.unwrap().stdout).unwrap();
    assert!(
        text.contains("<5 true>\n<4 true>\n<0 true>\n<true>\n"),
        "{text}"
    );
}
