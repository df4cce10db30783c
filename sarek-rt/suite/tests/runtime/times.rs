//! Each launch's time on the device reaches a `tracing` subscriber, or standard error.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use sarek_rt::{Args, Backend, Buffer, Device, Grid, Result};
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};
use tracing_core::span::Current;

use crate::kernels::{named, saxpy};
use crate::{child, on_devices, output_of};

type Fields = BTreeMap<&'static str, String>;

/// Keeps every event's fields, with its span's name as one more.
#[derive(Default)]
struct Recorder {
    events: Mutex<Vec<Fields>>,
    spans: Mutex<Vec<&'static Metadata<'static>>>,
    entered: Mutex<Option<Id>>,
}

impl Recorder {
    fn span(&self, id: &Id) -> &'static Metadata<'static> {
        self.spans.lock().unwrap()[id.into_u64() as usize - 1]
    }
}

impl Subscriber for Recorder {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let mut spans = self.spans.lock().unwrap();
        spans.push(span.metadata());
        Id::from_u64(spans.len() as u64)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn event(&self, event: &Event<'_>) {
        let about = event.metadata();
        assert_eq!(
            (about.target(), *about.level()),
            ("sarek::launch", Level::TRACE)
        );
        let span = event.parent().map(|id| self.span(id).name().to_owned());
        let mut fields = Fields::from_iter(span.map(|span| ("span", span)));
        event.record(&mut |field: &Field, value: &dyn Debug| {
            fields.insert(field.name(), format!("{value:?}").trim_matches('"').into());
        });
        self.events.lock().unwrap().push(fields);
    }

    fn enter(&self, id: &Id) {
        *self.entered.lock().unwrap() = Some(id.clone());
    }

    fn exit(&self, _: &Id) {
        *self.entered.lock().unwrap() = None;
    }

    fn current_span(&self) -> Current {
        let entered = self.entered.lock().unwrap().clone();
        entered.map_or_else(Current::none, |id| Current::new(id.clone(), self.span(&id)))
    }
}

/// What a subscriber that is there during `work` has heard after a sync: the microseconds of each
/// event, and its other fields as text.
fn heard(gpu: &Device, work: impl FnOnce() -> Result<()>) -> Result<(Vec<f64>, Vec<String>)> {
    let recorder = Arc::new(Recorder::default());
    tracing::subscriber::with_default(Arc::clone(&recorder), work)?;
    gpu.sync()?;
    let describe = |mut fields: Fields| {
        assert_eq!(fields.remove("device"), Some(gpu.to_string()));
        let micros: f64 = fields.remove("micros").unwrap().parse().unwrap();
        let fields = fields.iter().map(|(name, value)| format!("{name}={value}"));
        (micros, Vec::from_iter(fields).join(" "))
    };
    let events = std::mem::take(&mut *recorder.events.lock().unwrap());
    Ok(events.into_iter().map(describe).unzip())
}

fn ones(gpu: &Device, len: usize) -> Result<Buffer<f32>> {
    gpu.upload(&vec![1.0; len])
}

fn an_event_has_the_kernel_its_grid_and_its_span(gpu: &Device) -> Result<()> {
    let x = ones(gpu, 100)?;
    let mut y = ones(gpu, 100)?;
    let mut out = gpu.zeros::<u32>(6)?;
    let (_, events) = heard(gpu, || {
        tracing::info_span!("step").in_scope(|| saxpy(gpu, 1.0, &x, &mut y))?;
        let mut args = Args::new();
        named("number_blocks").launch(gpu, Grid::blocks((3, 2)), args.set_slice_mut(0, &mut out))
    })?;
    let expected = [
        "blocks=2 kernel=saxpy span=step stream=0 threads=64",
        "blocks=3x2 kernel=number_blocks stream=0 threads=1",
    ];
    assert_eq!(events, expected);
    let stream = gpu.stream()?;
    let (_, events) = heard(gpu, || saxpy(&stream, 1.0, &x, &mut y))?;
    assert_eq!(events, ["blocks=2 kernel=saxpy stream=1 threads=64"]);
    Ok(())
}

fn times_are_the_devices(gpu: &Device) -> Result<()> {
    let is_fast = gpu.info().kind < sarek_rt::DeviceKind::Cpu;
    let len = if is_fast { 1 << 24 } else { 1 << 18 };
    let x = ones(gpu, len)?;
    let mut y = ones(gpu, len)?;
    saxpy(gpu, 1.0, &x, &mut y)?;
    let mut whole = Duration::ZERO;
    let (micros, _) = heard(gpu, || {
        let mut launch = |len| saxpy(gpu, 1.0, &x, &mut y.view_mut(..len)?);
        whole = gpu.time(|| [len, 1].repeat(5).into_iter().try_for_each(&mut launch))?;
        Ok(())
    })?;
    let least = |first| {
        micros[first..]
            .iter()
            .step_by(2)
            .copied()
            .fold(f64::MAX, f64::min)
    };
    assert!(
        micros.len() == 10 && least(0) > 2.0 * least(1),
        "{micros:?}"
    );
    let sum: f64 = micros.iter().sum();
    assert!(
        sum <= whole.as_secs_f64() * 1.01e6,
        "{micros:?} in {whole:?}"
    );
    Ok(())
}

/// They go round every ring of batches, and use each query again.
fn none_of_many_is_lost_or_kept_until_a_sync(gpu: &Device) -> Result<()> {
    let x = ones(gpu, 1)?;
    let mut y = ones(gpu, 1)?;
    let recorder = Arc::new(Recorder::default());
    let count = || recorder.events.lock().unwrap().len();
    tracing::subscriber::with_default(Arc::clone(&recorder), || {
        (0..500).try_for_each(|_| saxpy(gpu, 1.0, &x, &mut y))
    })?;
    assert!(count() > 0);
    saxpy(gpu, 1.0, &x, &mut y)?;
    assert_eq!((y.to_vec()?, count()), (vec![502.0], 500));
    Ok(())
}

fn what_runs_as_one_is_timed_as_one(gpu: &Device) -> Result<()> {
    let x = ones(gpu, 64)?;
    let mut y = ones(gpu, 64)?;
    let mut z = ones(gpu, 64)?;
    let mut both = || saxpy(gpu, 1.0, &x, &mut y).and_then(|()| saxpy(gpu, 1.0, &x, &mut z));
    let fuses = matches!(gpu.backend(), Backend::Cuda | Backend::Vulkan);
    gpu.set_fusion(true)?;
    let (_, events) = heard(gpu, || gpu.record(&mut both)?.replay())?;
    let expected = match fuses {
        true => "commands=1 kernel=graph(2 * saxpy) stream=0",
        false => "commands=2 kernel=graph(saxpy) stream=0",
    };
    assert_eq!(events, [expected]);
    let start = Instant::now();
    let before = gpu.fusion_stats().dispatches;
    while fuses && gpu.fusion_stats().dispatches == before {
        assert!(start.elapsed() < Duration::from_secs(120));
        let (_, events) = heard(gpu, &mut both)?;
        match gpu.fusion_stats().dispatches - before {
            0 => assert_eq!(events, ["blocks=1 kernel=saxpy stream=0 threads=64"; 2]),
            _ => assert_eq!(events, ["blocks=2 kernel=2 * saxpy stream=0 threads=64"]),
        }
    }
    Ok(())
}

#[test]
#[ignore = "another test runs it alone, since a call site's interest is shared by all threads"]
fn subscribe() {
    on_devices(|gpu| {
        an_event_has_the_kernel_its_grid_and_its_span(gpu)?;
        times_are_the_devices(gpu)?;
        none_of_many_is_lost_or_kept_until_a_sync(gpu)?;
        what_runs_as_one_is_timed_as_one(gpu)
    });
}

#[test]
fn a_subscriber_hears_each_launch() {
    assert!(output_of("times::subscribe", &[]).contains("1 passed"));
}

#[test]
#[ignore = "another test runs it with each setting of the switch"]
fn launch_once() {
    on_devices(|gpu| saxpy(gpu, 1.0, &ones(gpu, 100)?, &mut ones(gpu, 100)?));
}

#[test]
fn a_variable_prints_them_with_no_subscriber() {
    let said = |value| {
        String::from_utf8(child("times::launch_once", &[("SAREK_TRACE", value)]).stderr).unwrap()
    };
    assert!(!said("0").contains("sarek: "));
    assert!(said("on").contains(r#"SAREK_TRACE is "on", and must be 0 or 1"#));
    let said = said("1");
    let lines = said
        .lines()
        .filter_map(|line| line.strip_prefix("sarek: ")?.split_once(" us  "));
    let (micros, rest): (Vec<_>, Vec<_>) = lines.unzip();
    let line = |gpu| format!("`saxpy` blocks=2 threads=64 stream=0 on {gpu}");
    assert_eq!(
        rest,
        Vec::from_iter(Device::all().into_iter().map(line)),
        "{said}"
    );
    assert!(
        micros
            .iter()
            .all(|micros| micros.trim().parse::<f64>().unwrap() > 0.0)
    );
}
