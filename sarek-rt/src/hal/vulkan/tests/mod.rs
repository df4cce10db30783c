//! What the back end does on other vendors' devices, tried on a real one whose description is edited.

mod vendors;

use sarek_core::verify;

use super::physical::Physical;
use super::*;
use crate::api::{Args, Device};
use crate::base::Grid;

use crate::sched::DeviceState;

/// Opens the first Vulkan device anew, with a description that `edit` changes.
fn edited(edit: impl FnOnce(&mut Physical, &mut DeviceInfo)) -> Option<Device> {
    let probe = || -> Result<_, Box<dyn std::error::Error>> {
        let loader = instance::loader()?;
        // SAFETY: the instance is live.
        let handles = unsafe { loader.instance.enumerate_physical_devices()? };
        let handle = handles.first().ok_or("the driver lists none")?;
        Ok(physical::probe(loader, *handle, None)?)
    };
    let required = std::env::var("SAREK_REQUIRE").unwrap_or_default();
    let probed = probe().inspect_err(|why| {
        assert!(!required.contains("vulkan"), "no Vulkan device: {why}");
        eprintln!("skipped: no Vulkan device: {why}");
    });
    let (mut physical, mut info) = probed.ok()?;
    edit(&mut physical, &mut info);
    let state = DeviceState::new(listed(physical, info, 0));
    Some(Device::main(Box::leak(Box::new(state))))
}

const COUNT: &str = r#"kernel "count" block 1 1 1
    param "y" slice write u32  memory "y" buffer p0 0  spans "count.rs" 1
    body { %0 u32 = load m0 u32[0u32]  %1 u32 = add %0 1u32  store m0 u32[0u32] %1 }"#;

/// How many batches a device's main stream has submitted, counting the one that this call ends.
fn submissions(gpu: &Device) -> Result<u64> {
    let fence = gpu.scheduler()?.run(0, &[], |queue| queue.signal())?;
    Ok(downcast::<Point>(&*fence).raw().1)
}

#[test]
fn buffers_are_reached_by_address_unless_the_push_constants_have_no_room() -> Result<()> {
    for room in [128, 4] {
        let Some(gpu) = edited(|physical, _| physical.address_room = Some(room)) else {
            return Ok(());
        };
        // SAFETY: the kernel is launched only on views that have one element.
        let kernel = unsafe { Compiled::from_ir(verify::parse(COUNT).unwrap())? };
        let mut y = gpu.zeros::<u32>(200)?;
        for at in [0, 1, 131, 131] {
            let mut view = y.view_mut(at..at + 1)?;
            let mut args = Args::new();
            args.set_slice_mut(0, &mut view);
            kernel.launch(&gpu, Grid::blocks(1), &args)?;
        }
        let mut expected = [0; 200];
        (expected[0], expected[1], expected[131]) = (1, 1, 2);
        assert_eq!(y.to_vec()?, expected);
    }
    Ok(())
}

#[test]
fn on_amdgpu_each_dispatch_is_a_job_of_its_own() -> Result<()> {
    let radv = Some(vk::DriverId::MESA_RADV.as_raw());
    let Some(gpu) = edited(|_, info| info.driver.id = radv) else {
        return Ok(());
    };
    // SAFETY: the kernel is launched only on a buffer that has one element.
    let kernel = unsafe { Compiled::from_ir(verify::parse(COUNT).unwrap())? };
    let mut y = gpu.zeros::<u32>(1)?;
    let mut args = Args::new();
    args.set_slice_mut(0, &mut y);
    let ten = || (0..10).try_for_each(|_| kernel.launch(&gpu, Grid::blocks(1), &args));
    let graph = gpu.record(ten)?;
    let replay = || graph.replay();
    let timed = || gpu.time(ten).map(drop);
    for work in [&ten as &dyn Fn() -> Result<()>, &replay, &timed] {
        let before = submissions(&gpu)?;
        work()?;
        assert!(submissions(&gpu)? - before > 10);
    }
    assert_eq!(y.to_vec()?, [30]);
    Ok(())
}
