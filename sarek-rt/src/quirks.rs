//! What no driver admits to, found by running a kernel. Never looks at a driver's name or version.

use sarek_core::text;

use crate::{Args, Compiled, Device, Grid, Result};

/// How a device's arithmetic and loops really behave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Quirks {
    /// Whether `mul_add` on `f32` rounds once, as Rust's does.
    pub fused_mul_add: bool,
    /// The number of trips after which the driver silently ends a loop, if it ends one of 100,000.
    /// Old versions of lavapipe do.
    pub loop_limit: Option<u32>,
}

const TRIPS: u32 = 100_000;

const PROBE: &str = r#"kernel "sarek_quirks" block 1 1 1
param "a" value f32
param "c" value f32
param "trips" value u32
param "out" slice write u32
memory "out" buffer p3 0
local u32 "made"
spans "quirks.rs" 1
body {
  %0 f32 = arg p0 0
  %1 f32 = arg p1 0
  %2 f32 = fma %0 %0 %1
  %3 u32 = bitcast %2
  store m0 u32[0u32] %3
  %4 u32 = arg p2 0
  loop '0 finite {
    %5 u32 = get $0
    %6 bool = eq %5 %4
    if %6 { break '0 }
    %7 u32 = add %5 1u32
    set $0 %7
    store m0 u32[1u32] %7
  }
}"#;

impl Device {
    /// Measures what the driver does not report. The first call runs a small kernel, and waits as
    /// [`sync`](Self::sync) does.
    pub fn quirks(&self) -> Result<Quirks> {
        self.shared
            .quirks
            .get_or_try_init(|| measure(self))
            .copied()
    }
}

fn measure(device: &Device) -> Result<Quirks> {
    // The last bit of this square is lost if the product is rounded before the addition.
    let (a, c) = (1.0 + 1.0 / 4096.0f32, -1.0 - 1.0 / 2048.0f32);
    let probe = text::parse(PROBE).expect("the probe is valid IR");
    // SAFETY: the probe touches two elements, and is launched only on a buffer that has them.
    let probe = unsafe { Compiled::from_ir(probe)? };
    let (mut args, mut out) = (Args::new(), device.zeros::<u32>(2)?);
    args.set_value(0, &a).set_value(1, &c).set_value(2, &TRIPS);
    probe.launch(device, Grid::blocks(1), args.set_slice_mut(3, &mut out))?;
    let out = out.to_vec()?;
    Ok(Quirks {
        fused_mul_add: out[0] == a.mul_add(a, c).to_bits(),
        loop_limit: (out[1] < TRIPS).then_some(out[1]),
    })
}
