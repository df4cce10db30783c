//! The tuner's cache, as a series of processes sees it.

use std::process::Command;
use std::{env, fs};

use sarek::prelude::*;
use sarek::{Result, Tuner};

#[kernel(block = B, instances(B = [32, 64, 128]))]
fn double<const B: usize>(#[each] x: f32, #[each] y: &mut f32) {
    *y = 2.0 * x;
}

/// Tunes two kernels, of which `OTHER_KERNEL` changes the second, and prints whether they were timed.
#[test]
#[ignore = "the next test runs it"]
fn child() -> Result<()> {
    let gpu = Device::named("checked")?;
    let second = match env::var_os("OTHER_KERNEL") {
        Some(_) => double::<128>::compiled(),
        None => double::<64>::compiled(),
    };
    let kernels = [double::<32>::compiled(), second];
    let (x, mut y) = (gpu.upload(&[1.5f32])?, gpu.zeros::<f32>(1)?);
    let mut args = sarek::Args::new();
    args.set_slice(0, &x).set_slice_mut(1, &mut y);
    let mut launches = 0;
    Tuner::new().run_cached(&gpu, 7, &kernels, |at| {
        launches += 1;
        kernels[at].launch_each(&gpu, &args)
    })?;
    assert_eq!(y.to_vec()?, [3.0]);
    println!("was timed: {}", launches > 1);
    Ok(())
}

#[test]
fn winners_outlive_their_process() -> std::io::Result<()> {
    let home = env::temp_dir().join(format!("sarek-tuning-{}", std::process::id()));
    let is_timed = |variables: &[(&str, &str)]| {
        let output = Command::new(env::current_exe().unwrap())
            .args(["--exact", "tuning::child", "--ignored", "--nocapture"])
            .env_remove("SAREK_TUNER_CACHE")
            .envs([("XDG_CACHE_HOME", &home), ("LOCALAPPDATA", &home)])
            .envs(variables.iter().copied())
            .output()
            .unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        assert!(
            output.status.success() && text.contains("was timed"),
            "{output:?}"
        );
        text.contains("was timed: true")
    };
    let off = [("SAREK_TUNER_CACHE", "0")];
    assert!(is_timed(&off) && !home.exists());
    assert!(is_timed(&[]) && !is_timed(&[]));
    assert!(is_timed(&off));
    assert!(is_timed(&[("OTHER_KERNEL", "1")]));

    let file = fs::read_dir(home.join("sarek"))?.next().unwrap()?.path();
    let unusable = [("SAREK_TUNER_CACHE", file.to_str().unwrap())];
    assert!(is_timed(&unusable) && is_timed(&unusable));

    for file in fs::read_dir(home.join("sarek"))? {
        fs::write(file?.path(), [0; 16])?;
    }
    assert!(is_timed(&[]) && !is_timed(&[]));
    fs::remove_dir_all(home)
}
