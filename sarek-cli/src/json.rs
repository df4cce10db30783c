//! Describes the devices as JSON. The keys are the names of `DeviceInfo`'s fields.

use sarek_rt::{CooperativeMatrices, DeviceInfo, MatrixConfig, MatrixScalar};
use serde_json::{Value, json};

use crate::survey::{self, Flags, Survey};

pub fn describe(survey: &Survey) -> Value {
    let devices = survey
        .devices
        .iter()
        .map(|(id, gpu)| device(id, gpu.info()));
    let absent = (survey.absent.iter())
        .map(|(backend, reason)| json!({ "backend": backend.name(), "reason": reason }));
    json!({
        "devices": Value::from_iter(devices),
        "absent": Value::from_iter(absent),
        "default": survey.default.as_ref().ok(),
        "default_error": survey.default.as_ref().err(),
    })
}

fn device(id: &str, info: &DeviceInfo) -> Value {
    let driver = &info.driver;
    let limits = info.limits;
    let subgroup = info.subgroup_size;
    let flags = |flags: Flags| Value::from_iter(flags);
    json!({
        "id": id,
        "name": info.name,
        "backend": info.backend.name(),
        "kind": survey::kind(info.kind),
        "api_version": info.api_version,
        "driver": { "id": driver.id, "name": driver.name, "version": driver.version },
        "memory": info.memory,
        "limits": {
            "block_threads": limits.block_threads,
            "block": limits.block,
            "dispatch": limits.dispatch,
            "shared_bytes": limits.shared_bytes,
            "local_bytes": limits.local_bytes,
            "buffer_bytes": survey::limit(limits.buffer_bytes),
            "binding_bytes": survey::limit(limits.binding_bytes),
            "bindings": limits.bindings,
        },
        "subgroup_size": { "threads": subgroup.threads, "probed": subgroup.probed },
        "features": flags(survey::features(info.features)),
        "f32_modes": flags(survey::modes(info.f32_modes)),
        "f64_modes": flags(survey::modes(info.f64_modes)),
        "cooperative_matrices": match &info.cooperative_matrices {
            CooperativeMatrices::Known(all) => json!({ "known": Value::from_iter(all.iter().map(product)) }),
            CooperativeMatrices::Emulated => json!({ "emulated": true }),
            CooperativeMatrices::Unknown(reason) => json!({ "unknown": reason }),
        },
    })
}

fn product(config: &MatrixConfig) -> Value {
    let name = |scalar: MatrixScalar| format!("{scalar:?}").to_lowercase();
    json!({
        "m": config.m,
        "n": config.n,
        "k": config.k,
        "a": name(config.a),
        "b": name(config.b),
        "c": name(config.c),
        "result": name(config.result),
    })
}
