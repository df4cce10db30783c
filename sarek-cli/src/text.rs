//! Describes the devices for a person.

use std::io::{Result, Write};

use sarek_rt::{Backend, CooperativeMatrices, DeviceInfo};

use crate::survey::{self, Flags, Survey};

pub fn describe(survey: &Survey, out: &mut impl Write) -> Result<()> {
    for (id, gpu) in &survey.devices {
        let info = gpu.info();
        writeln!(out, "{id}: {} ({})", info.name, survey::kind(info.kind))?;
        for (label, value) in rows(info) {
            writeln!(out, "  {label:<15}{value}")?;
        }
        writeln!(out)?;
    }
    for (backend, reason) in &survey.absent {
        writeln!(out, "{backend} is absent: {reason}")?;
    }
    match &survey.default {
        Ok(id) => writeln!(
            out,
            "Programs use {id}. Set SAREK_DEVICE to choose another."
        ),
        Err(why) => writeln!(out, "Programs find no device: {why}"),
    }
}

fn rows(info: &DeviceInfo) -> Vec<(&'static str, String)> {
    let driver = &info.driver;
    let limits = info.limits;
    let mut rows = vec![("driver", format!("{} {}", driver.name, driver.version))];
    if let Some((major, minor)) = info.api_version {
        let label = if info.backend == Backend::Cuda {
            "capability"
        } else {
            "Vulkan"
        };
        rows.push((label, format!("{major}.{minor}")));
    }
    rows.extend(info.memory.map(|memory| ("memory", bytes(memory))));
    let limit = |count| survey::limit(count).map_or("no limit".into(), bytes);
    let features = survey::features(info.features);
    rows.extend([
        ("one buffer", limit(limits.buffer_bytes)),
        ("one argument", limit(limits.binding_bytes)),
        ("shared memory", bytes(limits.shared_bytes)),
        ("local arrays", bytes(limits.local_bytes)),
        ("block", format!("{} threads", limits.block_threads)),
        (
            "subgroup",
            format!("{} threads", info.subgroup_size.threads),
        ),
        ("has", those(&features, true)),
        ("lacks", those(&features, false)),
        ("f32 keeps", those(&survey::modes(info.f32_modes), true)),
        ("f64 keeps", those(&survey::modes(info.f64_modes), true)),
    ]);
    match &info.cooperative_matrices {
        CooperativeMatrices::Known(all) => {
            let labels = std::iter::once("matrices").chain(std::iter::repeat(""));
            rows.extend(labels.zip(all.iter().map(ToString::to_string)));
        }
        CooperativeMatrices::Emulated => rows.push(("matrices", "emulated".into())),
        CooperativeMatrices::Unknown(why) => rows.push(("matrices", format!("unknown: {why}"))),
    }
    rows.retain(|(_, value)| !value.trim().is_empty());
    rows
}

/// The names of the flags that have this state.
fn those(flags: &Flags, state: bool) -> String {
    let chosen = flags.iter().filter(|flag| flag.1 == state);
    Vec::from_iter(chosen.map(|flag| flag.0)).join(", ")
}

/// It rounds down, so that a limit is never overstated.
fn bytes(count: u64) -> String {
    let units = [(30, "GiB"), (20, "MiB"), (10, "KiB")];
    let unit = units.into_iter().find(|(shift, _)| count >> shift >= 16);
    let (shift, name) = unit.unwrap_or((0, "bytes"));
    format!("{} {name}", count >> shift)
}
