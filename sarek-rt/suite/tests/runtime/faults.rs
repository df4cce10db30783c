//! Faults and prints.

use sarek_core::ir::Message;
use sarek_core::layout::report::{LOG_WORDS, record_words};
use sarek_rt::{Args, Device, Error, Grid, Result};

use crate::kernels::{from_text, named, saxpy};
use crate::{on_devices, output_of, selector};

fn assert_usable(gpu: &Device) -> Result<()> {
    let x = gpu.upload(&[1.0, 2.0])?;
    let mut y = gpu.zeros(2)?;
    saxpy(gpu, 3.0, &x, &mut y)?;
    assert_eq!(y.to_vec()?, [3.0, 6.0]);
    Ok(())
}

#[test]
fn the_next_sync_or_read_reports_a_fault_once() {
    let expected = Error::Fault {
        kernel: "saxpy".into(),
        file: "saxpy.rs".into(),
        line: 7,
        message: "index out of bounds: the len is 4 but the index is 4".into(),
    };
    assert_eq!(
        expected.to_string(),
        "kernel `saxpy` faulted at saxpy.rs:7: index out of bounds: the len is 4 but the index is 4"
    );
    let interpreted = from_text(named("saxpy").ir());
    on_devices(|gpu| {
        let x = gpu.zeros(4)?;
        let mut y = gpu.zeros(5)?;
        saxpy(gpu, 1.0, &x, &mut y)?;
        assert_eq!(gpu.sync(), Err(expected.clone()));
        gpu.sync()?;

        let mut args = Args::new();
        args.set_value(0, &1.0f32)
            .set_slice(1, &x)
            .set_slice_mut(2, &mut y);
        interpreted.launch(gpu, Grid::blocks(1), &args)?;
        assert_eq!(x.view(..0)?.to_vec(), Err(expected.clone()));
        assert_usable(gpu)
    });
}

#[test]
fn an_empty_view_at_a_buffer_s_end_can_be_bound() {
    on_devices(|gpu| {
        let x = gpu.zeros(64)?;
        let mut y = gpu.zeros(1)?;
        saxpy(gpu, 1.0, &x.view(64..)?, &mut y)?;
        let error = y.to_vec().unwrap_err().to_string();
        assert!(
            error.ends_with("the len is 0 but the index is 0"),
            "{error}"
        );
        Ok(())
    });
}

#[test]
fn a_fault_before_a_barrier_ends_the_launch() {
    on_devices(|gpu| {
        let mut data = gpu.zeros::<u32>(63)?;
        let mut args = Args::new();
        args.set_slice_mut(0, &mut data).set_shared(1, 32);
        named("reverse").launch(gpu, Grid::blocks(2), &args)?;
        let error = gpu.sync().unwrap_err().to_string();
        assert_eq!(
            error,
            "kernel `reverse` faulted at reverse.rs:3: no element 63"
        );
        assert_usable(gpu)
    });
}

#[test]
fn a_fault_ends_other_threads_endless_loops() {
    on_devices(|gpu| {
        let mut flag = gpu.zeros::<u32>(1)?;
        let mut args = Args::new();
        named("wait_for_ever").launch(gpu, Grid::blocks(8), args.set_slice_mut(0, &mut flag))?;
        let error = gpu.sync().unwrap_err().to_string();
        assert!(error.ends_with("the first block gives up"), "{error}");
        assert_usable(gpu)
    });
}

#[test]
#[ignore = "another test runs it, and reads its output"]
fn count_aloud() -> Result<()> {
    let gpu = Device::best()?;
    for (from, count) in [(-2i64, 3), (7, 1)] {
        named("count_aloud").launch(&gpu, Grid::blocks(count), Args::new().set_value(0, &from))?;
        println!("<syncing>");
        gpu.sync()?;
    }
    println!("<syncing>");
    gpu.sync()
}

#[test]
fn prints_appear_at_the_next_sync() {
    on_devices(|gpu| {
        let output = output_of("faults::count_aloud", &[("SAREK_DEVICE", &selector(gpu))]);
        let parts = output
            .split("<syncing>\n")
            .map(|part| part.lines().collect::<Vec<_>>());
        let [_, mut few, one, none] = parts.collect::<Vec<_>>().try_into().unwrap();
        few.sort();
        assert_eq!(few, ["counted -1", "counted -2", "counted 0"]);
        assert_eq!(one, ["counted 7"]);
        assert!(!none.concat().contains("counted"));
        Ok(())
    });
}

/// How many of the prints of `print_dots` the log holds.
const LOG_RECORDS: usize = (LOG_WORDS / record_words(Message::MAX_ARGS)) as usize;

#[test]
#[ignore = "another test runs it, and reads its output"]
fn print_dots() -> Result<()> {
    let gpu = Device::best()?;
    let launch = |count| named("print_dots").launch(&gpu, Grid::blocks(count), &Args::new());
    launch(5)?;
    launch(LOG_RECORDS + 1)?;
    launch(2)?;
    let error = gpu.sync().unwrap_err();
    let names_it = error
        .to_string()
        .contains("prints in a launch of `print_dots`");
    assert!(matches!(error, Error::Limit { .. }) && names_it, "{error}");
    gpu.sync()
}

#[test]
fn each_launch_has_the_whole_log_and_passing_it_is_an_error() {
    on_devices(|gpu| {
        let output = output_of("faults::print_dots", &[("SAREK_DEVICE", &selector(gpu))]);
        assert_eq!(output.matches('·').count(), 5 + LOG_RECORDS + 2);
        Ok(())
    });
}
