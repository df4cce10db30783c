//! Finding and describing devices.

use std::fmt::Debug;

use sarek_rt::{
    Args, Backend, Buffer, Compiled, Device, DeviceKind, Error, Grid, Slice, SoaBuffer, View,
    ViewMut,
};

use crate::{on_devices, output_of, selector};

const _: () = {
    const fn shareable<T: Send + Sync + Debug + ?Sized>() {}
    shareable::<(Device, Grid, Error, Args, Compiled)>();
    shareable::<(Buffer<u8>, View<u8>, ViewMut<u8>, SoaBuffer<(u8,)>)>();
    shareable::<Slice<u8>>();
};

#[test]
fn a_device_describes_itself() {
    on_devices(|gpu| {
        let info = gpu.info();
        let quirks = gpu.quirks()?;
        println!("{info:?} {quirks:?}");
        assert_eq!(gpu.to_string(), format!("{} ({})", info.name, info.backend));
        assert_eq!(Device::named(&selector(gpu))?, *gpu);
        // These are the least that Vulkan allows.
        assert!(info.limits.block_threads >= 128 && info.limits.shared_bytes >= 16_384);
        assert!(info.subgroup_size.threads.is_power_of_two());
        assert_eq!(
            info.memory.is_some_and(|bytes| bytes > 0),
            info.backend != Backend::Cpu
        );
        if info.backend != Backend::Vulkan {
            assert_eq!((quirks.fused_mul_add, quirks.loop_limit), (true, None));
        }
        Ok(())
    });
}

#[test]
#[ignore = "other tests run it, and read its output"]
fn choose() {
    let threads: Vec<_> = (0..16).map(|_| std::thread::spawn(Device::best)).collect();
    let chosen: Vec<_> = threads
        .into_iter()
        .map(|thread| thread.join().unwrap())
        .collect();
    assert!(chosen.iter().all(|each| *each == chosen[0]));
    println!("<{:?}>", chosen[0]);
}

#[track_caller]
fn assert_chooses(variables: &[(&str, &str)], expected: &str) {
    let output = output_of("devices::choose", variables);
    assert!(output.contains(expected), "{output}");
}

#[test]
fn a_gpu_is_best_then_the_cpu_then_a_software_driver() {
    let rank = |device: &Device| device.info().kind == DeviceKind::Software;
    match Device::all().into_iter().min_by_key(rank) {
        Some(best) => assert_chooses(&[], &format!("<Ok({best:?})>")),
        None => assert_chooses(&[], "<Err(no device is usable:"),
    }
}

#[test]
fn the_environment_overrides_the_choice_or_is_an_error() {
    on_devices(|gpu| {
        assert_chooses(
            &[("SAREK_DEVICE", &selector(gpu))],
            &format!("<Ok({gpu:?})>"),
        );
        let absent = format!("{}:99", gpu.backend().name());
        assert_chooses(
            &[("SAREK_DEVICE", &absent)],
            &format!("there is no device `{absent}`"),
        );
        Ok(())
    });
    assert_chooses(&[("SAREK_DEVICE", "checked")], "interpreter");
    for name in ["metal", "cpu:", "cpu:-1"] {
        let expected = format!("<Err(SAREK_DEVICE: `{name}` names no device");
        assert_chooses(&[("SAREK_DEVICE", name)], &expected);
    }
}

#[test]
fn a_missing_driver_or_layer_is_an_ordinary_error() {
    let cuda = ("SAREK_DEVICE", "cuda");
    let vulkan = ("SAREK_DEVICE", "vulkan");
    assert_chooses(
        &[cuda, ("CUDA_VISIBLE_DEVICES", "-1")],
        "<Err(no CUDA device: ",
    );
    let no_driver = [
        vulkan,
        ("VK_DRIVER_FILES", "absent.json"),
        ("VK_ICD_FILENAMES", "absent.json"),
    ];
    assert_chooses(&no_driver, "<Err(no Vulkan device: ");
    if Backend::Vulkan.devices().is_ok() {
        let no_layer = [
            vulkan,
            ("SAREK_VULKAN_VALIDATION", "1"),
            ("VK_LAYER_PATH", "absent"),
        ];
        assert_chooses(&no_layer, "is not installed");
    }
}
