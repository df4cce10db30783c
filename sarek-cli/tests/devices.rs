//! `sarek devices`, beside what the library reports.

use std::process::Command;

use sarek_rt::{Backend, Device};
use serde_json::{Value, json};

/// What the command prints, with these variables set.
fn devices(args: &[&str], variables: &[(&str, &str)]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sarek"));
    let command = command.arg("devices").args(args);
    let output = command.envs(variables.iter().copied()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn as_json(variables: &[(&str, &str)]) -> Value {
    serde_json::from_str(&devices(&["--json"], variables)).unwrap()
}

#[test]
fn each_device_is_listed_under_a_name_that_selects_it() {
    let text = devices(&[], &[]);
    let json = as_json(&[]);
    let listed = json["devices"].as_array().unwrap();
    assert_eq!(listed.len(), Device::all().len());
    for entry in listed {
        let id = entry["id"].as_str().unwrap();
        let gpu = Device::named(id).unwrap();
        let info = gpu.info();
        assert_eq!(entry["name"], info.name);
        assert_eq!(entry["limits"]["shared_bytes"], info.limits.shared_bytes);
        assert_eq!(entry["features"]["f64"], info.features.f64);
        assert!(text.contains(&format!("{id}: {}", info.name)), "{text}");
        assert_eq!(as_json(&[("SAREK_DEVICE", id)])["default"], id);
    }
    assert!(text.contains("shared memory  16 MiB"), "{text}");
    assert!(text.contains("one buffer     no limit"), "{text}");
    let absent = Backend::ALL
        .iter()
        .filter(|backend| backend.devices().is_err());
    assert_eq!(json["absent"].as_array().unwrap().len(), absent.count());
}

#[test]
fn an_absent_back_end_has_its_cure() {
    let no_driver = [
        ("VK_DRIVER_FILES", "none.json"),
        ("VK_ICD_FILENAMES", "none.json"),
    ];
    let json = as_json(&no_driver);
    let mut absent = json["absent"].as_array().unwrap().iter();
    let vulkan = absent.find(|entry| entry["backend"] == "vulkan").unwrap();
    let reason = vulkan["reason"].as_str().unwrap();
    assert!(reason.contains("install"), "{reason}");
    assert!(devices(&[], &no_driver).contains(&format!("Vulkan is absent: {reason}")));
}

#[test]
fn a_wrong_choice_of_device_is_explained() {
    let wrong = [("SAREK_DEVICE", "abacus")];
    let json = as_json(&wrong);
    assert_eq!(json["default"], json!(null));
    assert!(
        json["default_error"]
            .as_str()
            .unwrap()
            .contains("`abacus` names no device")
    );
    assert!(devices(&[], &wrong).contains("Programs find no device: SAREK_DEVICE"));
}
