//! Machines with no loader, a library that is no driver, no driver, or no device.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs, panic, process};

use sarek::{Backend, Device, Error};

use crate::harness::{assert_usable, passes, watchdog};

#[test]
#[ignore = "other tests run it, where every GPU is hidden"]
fn find_nothing() {
    let _watch = watchdog();
    // This is what `panic = "abort"` does, even to a panic that would be caught.
    panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        process::abort()
    }));
    for backend in [Backend::Cuda, Backend::Vulkan] {
        let why = backend.devices().unwrap_err();
        assert!(matches!(why, Error::Absent { .. }), "{why}");
        assert_eq!(Device::named(backend.name()).unwrap_err(), why);
        println!("{why}");
    }
    assert_eq!(Device::all().len(), usize::from(cfg!(feature = "cpu")));
    match Device::best() {
        Ok(cpu) => assert_usable(&cpu).unwrap(),
        Err(why) => assert!(Device::all().is_empty(), "{why}"),
    }
}

/// Checks what each back end that is built in says, in a process with these variables.
#[track_caller]
fn assert_says(variables: &[(&str, &str)], cuda: &str, vulkan: &str) {
    let said = passes("absent::find_nothing", variables);
    assert!(!cfg!(feature = "cuda") || said.contains(cuda), "{said}");
    assert!(!cfg!(feature = "vulkan") || said.contains(vulkan), "{said}");
}

/// The same, where the files that `make` makes stand before the system's libraries.
#[track_caller]
fn assert_stand_ins_say(name: &str, make: impl Fn(PathBuf), cuda: &str, vulkan: &str) {
    let folder = env::temp_dir().join(format!("sarek-{name}-{}", process::id()));
    fs::create_dir_all(&folder).unwrap();
    for library in ["libcuda.so", "libcuda.so.1", "libvulkan.so.1"] {
        make(folder.join(library));
    }
    let others = env::var("LD_LIBRARY_PATH").unwrap_or_default();
    let path = format!("{}:{others}", folder.display());
    assert_says(&[("LD_LIBRARY_PATH", &path)], cuda, vulkan);
    fs::remove_dir_all(folder).unwrap();
}

#[test]
fn a_library_that_does_not_load() {
    let empty = |path| fs::write(path, "").unwrap();
    let cuda = "needs NVIDIA's driver";
    let vulkan = "the Vulkan loader did not load";
    assert_stand_ins_say("empty", empty, cuda, vulkan);
}

#[test]
fn a_library_without_the_functions() {
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let libc = maps.split_whitespace().find(|path| path.contains("/libc."));
    let link = |path| symlink(Path::new(libc.unwrap()), path).unwrap();
    let cuda = "the driver is unusable";
    let vulkan = "the Vulkan loader did not load";
    assert_stand_ins_say("other", link, cuda, vulkan);
}

#[test]
fn a_loader_without_a_driver_and_a_driver_without_a_device() {
    let hidden = [
        ("CUDA_VISIBLE_DEVICES", "-1"),
        ("VK_DRIVER_FILES", "absent.json"),
        ("VK_ICD_FILENAMES", "absent.json"),
    ];
    assert_says(&hidden, "no CUDA device: ", "no Vulkan device: ");
}
