//! Runs kernels on every device, and compares them with the host.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

use sarek::{Device, Element, Error, Result, Slice};

pub use crate::devices::*;

/// A result as `Debug` shows it, so that -0.0 differs from 0.0; or a panic's message.
pub type Outcome = std::result::Result<String, String>;

pub fn on_host<O: Debug>(f: impl FnOnce() -> O) -> Outcome {
    catch_unwind(AssertUnwindSafe(|| format!("{:?}", f()))).map_err(|panic| {
        let text = panic.downcast_ref::<&str>().map(|text| (*text).to_owned());
        text.or(panic.downcast_ref::<String>().cloned())
            .expect("a panic has a message")
    })
}

/// What each element of `launch`'s output is, or its fault's message.
pub fn on_device<O: Element + Debug>(
    gpu: &Device,
    len: usize,
    launch: impl FnOnce(&mut Slice<O>) -> Result<()>,
) -> Result<Vec<Outcome>> {
    let mut output = gpu.zeros::<O>(len)?;
    launch(&mut output)?;
    match output.to_vec() {
        Ok(values) => Ok(values
            .iter()
            .map(|value| Ok(format!("{value:?}")))
            .collect()),
        Err(Error::Fault { message, .. }) => Ok(vec![Err(message); len]),
        Err(other) => Err(other),
    }
}

/// How many of the inputs that panic are tried, each in a launch of its own.
const PANICS_TRIED: usize = 12;

/// Checks that an `#[each]` kernel gives what `host` gives, and faults as `host` panics.
pub fn agree<I, O>(
    gpu: &Device,
    inputs: &[I],
    host: impl Fn(I) -> O,
    launch: impl Fn(&Device, &Slice<I>, &mut Slice<O>) -> Result<()>,
) -> Result<()>
where
    I: Element + Clone + Debug,
    O: Element + Debug,
{
    assert!(!inputs.is_empty());
    let cases = inputs
        .iter()
        .map(|input| (input.clone(), on_host(|| host(input.clone()))));
    let (returning, panicking): (Vec<_>, Vec<_>) =
        cases.partition(|(_, expected)| expected.is_ok());
    let spread = panicking
        .chunks(1)
        .step_by(panicking.len().div_ceil(PANICS_TRIED).max(1));
    for batch in spread.chain([&returning[..]]) {
        let buffer = gpu.upload(
            &batch
                .iter()
                .map(|(input, _)| input.clone())
                .collect::<Vec<_>>(),
        )?;
        let found = on_device(gpu, batch.len(), |output| launch(gpu, &buffer, output))?;
        for ((input, expected), found) in batch.iter().zip(found) {
            assert_eq!(&found, expected, "on {gpu}, for {input:?}");
        }
    }
    Ok(())
}

/// Defines a device function, and a test that it agrees with the host on each tuple of inputs.
macro_rules! agree {
    ($(for $inputs:expr => fn $name:ident($($arg:ident: $input:ty),*) -> $output:ty $body:block)*) => {$(
        #[test]
        fn $name() {
            #[sarek::device]
            fn function($($arg: $input),*) -> $output $body

            #[sarek::kernel]
            fn kernel(#[each] input: ($($input,)*), #[each] output: &mut $output) {
                let ($($arg,)*) = input;
                *output = function($($arg),*);
            }

            let inputs: Vec<($($input,)*)> = $inputs.into_iter().collect();
            let host = |($($arg,)*)| function($($arg),*);
            crate::harness::on_each_device(|gpu| crate::harness::agree(gpu, &inputs, host, kernel::launch));
        }
    )*};
}

/// Every pair of one of `a` and one of `b`.
pub fn pairs<A: Copy, B: Copy>(
    a: impl IntoIterator<Item = A>,
    b: impl IntoIterator<Item = B>,
) -> Vec<(A, B)> {
    let b: Vec<_> = b.into_iter().collect();
    a.into_iter()
        .flat_map(|a| b.iter().map(move |b| (a, *b)))
        .collect()
}

/// Each value as the only argument.
pub fn singles<A>(values: impl IntoIterator<Item = A>) -> Vec<(A,)> {
    values.into_iter().map(|value| (value,)).collect()
}
