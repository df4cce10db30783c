//! A thread that is stuck in a build, or in a precondition, does not hold up other threads' launches.
//! If it did, these tests would deadlock.

use std::sync::{Arc, Barrier};
use std::thread;

use sarek_core::verify;

use super::mock::{self, Flaw};
use crate::api::Args;
use crate::base::{Grid, Result};
use crate::kernel::{Compiled, UncheckedVariant};

fn with_shared_array(name: &str) -> Compiled {
    let ir = format!(
        r#"kernel "{name}" block 1 1 1  param "s" shared u32  memory "s" shared u32 1 per p0  body {{}}"#
    );
    // SAFETY: the kernel does nothing.
    unsafe { Compiled::from_ir(verify::parse(&ir).unwrap()).unwrap() }
}

#[test]
fn other_threads_launch_during_a_build() -> Result<()> {
    let (gpu, mock) = mock::device(Flaw::None);
    let [old, new] = ["old", "new"].map(with_shared_array);
    let launch = |kernel: &Compiled, len| {
        kernel.launch(&gpu, Grid::blocks(1), Args::new().set_shared(0, len))
    };
    launch(&old, 1)?;
    // A kernel's first build, and then a loaded kernel's build for another shared length.
    for (kernel, len) in [(&new, 1), (&old, 2)] {
        let gate = Arc::new(Barrier::new(2));
        mock.log().gate = Some(Arc::clone(&gate));
        thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| launch(kernel, len).unwrap());
            }
            gate.wait();
            let outcome = launch(&old, 1).and_then(|()| gpu.sync());
            gate.wait();
            outcome
        })?;
    }
    // Two threads wanted `new` at once, and it was loaded once.
    assert_eq!(mock.log().programs, 2);
    Ok(())
}

#[test]
fn threads_evaluate_one_precondition_at_once() {
    let text = r#"kernel "p" block 1 1 1  param "s" shared u32  spans "p.rs" 1  message @0 () "long"
        body { %0 u32 = len p0  %1 bool = lt %0 5u32  check %1 msg0() }"#;
    let kernel = Box::leak(Box::new(with_shared_array("k")));
    let variant = UncheckedVariant::new(text.into(), kernel);
    let both_inside = Barrier::new(2);
    let holds = |len| {
        variant.precondition_holds(variant.kernel.plan(), |_| {
            both_inside.wait();
            len
        })
    };
    thread::scope(|scope| {
        scope.spawn(|| assert_eq!([4, 4, 5].map(holds), [true, true, false]));
        assert_eq!([5, 0, 9].map(holds), [false, true, false]);
    });
}
