//! Random kernels, on each device against the interpreter.

use sarek_core::interp::{Arg, Launch, Stop};
use sarek_core::ir::{Param, Scalar, Type};
use sarek_core::testing::{self, Case, Options};
use sarek_rt::{Args, Backend, Compiled, Device, Element, Error, Grid, Result};

use crate::kernels::{RANDOM_KERNELS, from_text, named};
use crate::on_devices;

/// Reads an argument's bytes back, if it is a buffer.
type Reader = Box<dyn Fn() -> Result<Option<Vec<u8>>>>;

fn set_as<T: Element>(gpu: &Device, args: &mut Args, index: usize, arg: &Arg) -> Result<Reader> {
    let size = T::SHAPE.size as usize;
    match arg {
        Arg::Value(_) => args.set_value(index, &T::decode(arg.bytes())),
        Arg::Shared(len) => args.set_shared(index, *len as usize),
        Arg::Buffer { len, .. } => {
            // A view, with elements before it so that it starts at an awkward offset.
            let skip = index % 4;
            let padded = [&vec![0; skip * size], &arg.bytes()[..*len as usize * size]].concat();
            let padded: Vec<_> = padded.chunks(size).map(T::decode).collect();
            let mut buffer = gpu.upload(&padded)?;
            args.set_slice_mut(index, &mut buffer.view_mut(skip..)?);
            return Ok(Box::new(move || {
                let mut bytes = vec![0; buffer.len() * size];
                for (value, room) in buffer.to_vec()?.iter().zip(bytes.chunks_mut(size)) {
                    value.encode(room);
                }
                let view = bytes.split_off(skip * size);
                assert!(bytes.iter().all(|&byte| byte == 0), "a neighbour changed");
                Ok(Some(view))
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
        Scalar::U64 if param.ty == Type::Usize => set_as::<usize>,
        Scalar::U64 => set_as::<u64>,
        Scalar::F32 => set_as::<f32>,
        Scalar::F64 => set_as::<f64>,
    };
    set(gpu, args, index, arg)
}

/// Launches a kernel whose parameters are scalars or slices of them, and reads back each buffer.
pub fn run(gpu: &Device, kernel: &Compiled, launch: &Launch) -> Result<Vec<Option<Vec<u8>>>> {
    let signature = kernel.signature();
    let mut args = Args::new();
    let inputs = signature.params.values().zip(&launch.args).enumerate();
    let readers = inputs.map(|(index, (param, arg))| set(gpu, &mut args, index, param, arg));
    let readers = readers.collect::<Result<Vec<_>>>()?;
    let [x, y, z] = launch.grid.map(|blocks| blocks as usize);
    kernel.launch(gpu, Grid::blocks((x, y, z)), &args)?;
    readers.iter().map(|read| read()).collect()
}

/// Asserts that a device ends a case as the interpreter does.
pub fn check(gpu: &Device, kernel: &Compiled, case: &Case) -> Result<()> {
    let name = &kernel.signature().name;
    let (expected, outcome) = case.expected();
    let buffers = match (run(gpu, kernel, &case.launch), outcome) {
        (Err(Error::Fault { .. }), Err(Stop::Fault { .. })) => return Ok(()),
        (Ok(buffers), Ok(_)) => buffers,
        (got, wanted) => panic!("{name} ended with {got:?}, and not {wanted:?}"),
    };
    for (index, (bytes, expected)) in buffers.iter().zip(&expected).enumerate() {
        if let Some(bytes) = bytes {
            assert_eq!(bytes, expected.bytes(), "argument {index} of {name}");
        }
    }
    Ok(())
}

/// How many kernels each device runs, which `SAREK_SEEDS` may set.
pub fn seed_count(usual: u64) -> u64 {
    std::env::var("SAREK_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

#[test]
fn wide_accesses_agree_with_the_interpreter() {
    for seed in 0..24 {
        let case = testing::neighbours(seed);
        let kernel = from_text(&sarek_core::text::print(&case.kernel));
        on_devices(|gpu| check(gpu, &kernel, &case));
    }
}

#[test]
fn devices_agree_with_the_interpreter() {
    on_devices(|gpu| {
        (0..RANDOM_KERNELS).try_for_each(|seed| {
            let case = testing::generate(seed, Options::default());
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
