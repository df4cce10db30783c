//! Random kernels, on each device against the interpreter.

use sarek_core::interp::{Arg, Stop};
use sarek_core::ir::{Param, Scalar};
use sarek_core::testing::{self, Case, Options};
use sarek_rt::{Args, Backend, Compiled, Device, Element, Error, Grid, Result};

use crate::kernels::{RANDOM_KERNELS, from_text, named};
use crate::on_devices;

/// Reads an argument's bytes back, if it is a buffer.
type Reader = Box<dyn Fn() -> Result<Option<Vec<u8>>>>;

fn set_as<T: Element>(gpu: &Device, args: &mut Args, index: usize, arg: &Arg) -> Result<Reader> {
    let size = T::SHAPE.size as usize;
    let values: Vec<_> = arg.bytes().chunks(size).map(T::decode).collect();
    match arg {
        Arg::Value(_) => args.set_value(index, &values[0]),
        Arg::Shared(len) => args.set_shared(index, *len as usize),
        Arg::Buffer { len, .. } => {
            let mut buffer = gpu.upload(&values[..*len as usize])?;
            args.set_slice_mut(index, &mut buffer);
            return Ok(Box::new(move || {
                let mut bytes = vec![0; buffer.len() * size];
                for (value, room) in buffer.to_vec()?.iter().zip(bytes.chunks_mut(size)) {
                    value.encode(room);
                }
                Ok(Some(bytes))
            }));
        }
    };
    Ok(Box::new(|| Ok(None)))
}

fn set(gpu: &Device, args: &mut Args, index: usize, param: &Param, arg: &Arg) -> Result<Reader> {
    let set = match param.ty.scalar().unwrap() {
        Scalar::Bool => set_as::<bool>,
        Scalar::I8 => set_as::<i8>,
        Scalar::I16 => set_as::<i16>,
        Scalar::I32 => set_as::<i32>,
        Scalar::I64 => set_as::<i64>,
        Scalar::U8 => set_as::<u8>,
        Scalar::U16 => set_as::<u16>,
        Scalar::U32 => set_as::<u32>,
        Scalar::U64 => set_as::<u64>,
        Scalar::F32 => set_as::<f32>,
        Scalar::F64 => set_as::<f64>,
    };
    set(gpu, args, index, arg)
}

fn check(gpu: &Device, kernel: &Compiled, case: &Case) -> Result<()> {
    let (signature, mut args) = (kernel.signature(), Args::new());
    let inputs = signature.params.values().zip(&case.launch.args).enumerate();
    let readers = inputs.map(|(index, (param, arg))| set(gpu, &mut args, index, param, arg));
    let readers = readers.collect::<Result<Vec<_>>>()?;
    let [x, y, z] = case.launch.grid.map(|blocks| blocks as usize);
    kernel.launch(gpu, Grid::blocks((x, y, z)), &args)?;
    let (name, (expected, outcome)) = (&signature.name, case.expected());
    match (gpu.sync(), outcome) {
        (Err(Error::Fault { .. }), Err(Stop::Fault { .. })) => return Ok(()),
        (Ok(()), Ok(_)) => {}
        (got, wanted) => panic!("{name} ended with {got:?}, and not {wanted:?}"),
    }
    for (index, (read, expected)) in readers.iter().zip(&expected).enumerate() {
        if let Some(bytes) = read()? {
            assert_eq!(bytes, expected.bytes(), "argument {index} of {name}");
        }
    }
    Ok(())
}

#[test]
fn devices_agree_with_the_interpreter() {
    on_devices(|gpu| {
        let options = Options {
            subnormals: gpu.info().f32_modes.subnormals,
            fma: gpu.quirks()?.fused_mul_add,
            ..Options::default()
        };
        (0..RANDOM_KERNELS).try_for_each(|seed| {
            let case = testing::generate(seed, options);
            match gpu.backend() {
                Backend::Cpu => check(gpu, named(&case.kernel.signature.name), &case),
                _ => check(
                    gpu,
                    &from_text(&sarek_core::text::print(&case.kernel)),
                    &case,
                ),
            }
        })
    });
}
