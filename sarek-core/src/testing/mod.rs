//! Random kernels with inputs, to compare a pass or a device with the interpreter.
//!
//! Each kernel is well formed, free of races, and ends. All that it writes is the same, byte for
//! byte, in any order of threads and on any device that keeps the IR's rules: NaN payloads and the
//! sign of a minimum of two zeros never reach memory. If the interpreter faults then a device does,
//! though perhaps at another check.

mod control;
#[cfg(test)]
pub(crate) mod fixture;
mod iterators;
#[cfg(test)]
pub(crate) mod kernels;
mod memory;
mod neighbours;
mod nests;
#[cfg(test)]
mod patches;
mod rng;
mod rows;
mod subgroups;
mod sweep;
mod values;

use crate::ids::{Id, IdMap};
use crate::interp::{self, Arg, Launch, Printed, Stop};
use crate::ir::{
    Axis, Builder, Const, Input, Kernel, Local, Location, Operand, Param, ParamId, ParamKind,
    Scalar, Signature, Span, Type,
};
use crate::layout::leaves;
use crate::opt::{KnownInputs, Precondition};
use crate::verify::{Verified, verify};

pub use iterators::iterators;
pub use neighbours::neighbours;
pub use nests::nests;
#[cfg(test)]
pub(crate) use patches::{ladders, patches};
pub use rng::Rng;
pub use rows::rows;
pub use sweep::Sweep;

/// What generated kernels may do. The default allows everything but subgroups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Whether some kernels fail a check. All have checks.
    pub faults: bool,
    /// Whether some kernels print.
    pub prints: bool,
    /// The size of the subgroups that kernels use, with fences and marks. Results depend on it.
    pub subgroups: Option<u32>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            faults: true,
            prints: true,
            subgroups: None,
        }
    }
}

/// A kernel, and a launch of it.
#[derive(Clone, Debug)]
pub struct Case {
    /// The kernel, as naive as the front end's. Its parameters are scalars, slices of scalars and
    /// at most one `#[shared]` slice.
    pub kernel: Verified,
    /// The grid, and the arguments as they are before the launch.
    pub launch: Launch,
}

impl Case {
    /// The arguments after the interpreter has run the launch, and how that ended.
    pub fn expected(&self) -> (Vec<Arg>, Result<Printed, Stop>) {
        let mut launch = self.launch.clone();
        let outcome = interp::run(&self.kernel, &mut launch);
        (launch.args, outcome)
    }

    /// The launch's grid, lengths and integer arguments.
    pub fn inputs(&self) -> KnownInputs {
        let Self { kernel, launch } = self;
        let grid = Axis::ALL.map(|axis| (Input::GridDim(axis), launch.grid[axis as usize].into()));
        let mut inputs = KnownInputs::from_iter(grid);
        for ((param, info), arg) in kernel.signature.params.iter().zip(&launch.args) {
            if let Arg::Buffer { len, .. } | Arg::Shared(len) = *arg {
                inputs.insert(Input::Len(param), len.into());
                continue;
            }
            let ty = leaves(&info.ty)[0].ty.stored();
            let mut bytes = [0; 8];
            bytes[..ty.size() as usize].copy_from_slice(arg.bytes());
            if ty.is_int() {
                let value = Const::new(ty, u64::from_le_bytes(bytes));
                inputs.insert(Input::Arg(param, 0), value.int() as u64);
            }
        }
        inputs
    }

    /// Whether the launch meets a precondition, once that has been through its text form.
    pub fn meets(&self, precondition: &Precondition) -> bool {
        let known = self.inputs();
        let inputs: Vec<_> = precondition.inputs().map(|input| known[&input]).collect();
        let reread = Precondition::parse(&precondition.print()).expect("a precondition reads back");
        reread.holds(&inputs, &mut Vec::new())
    }
}

/// The case that `seed` stands for.
pub fn generate(seed: u64, options: Options) -> Case {
    let mut generator = Generator::new(seed, options);
    generator.declare();
    generator.kernel_body();
    let mut launch = Launch::new(generator.grid, generator.args);
    launch.subgroup_size = options.subgroups.unwrap_or(launch.subgroup_size);
    let kernel = verify(generator.b.kernel).expect("the generator keeps the IR's rules");
    Case { kernel, launch }
}

/// A value or a local, and whether all threads of a block agree on it.
#[derive(Clone, Copy)]
struct Known<T> {
    item: T,
    ty: Scalar,
    uniform: bool,
}

struct Generator {
    b: Builder,
    rng: Rng,
    options: Options,
    grid: [u32; 3],
    args: Vec<Arg>,
    /// Whether this kernel has checks that may fail.
    risky: bool,
    /// The values in scope.
    values: Vec<Known<Operand>>,
    locals: Vec<Known<Local>>,
    /// The by-value parameters.
    scalars: Vec<(ParamId, Scalar)>,
    /// A hash of every value observed so far, which the thread stores when it ends.
    digest: Local,
    arrays: memory::Arrays,
    flow: control::Flow,
}

impl Generator {
    fn new(seed: u64, options: Options) -> Self {
        let mut rng = Rng::new(seed);
        let blocks = [
            [1, 1, 1],
            [4, 1, 1],
            [5, 1, 1],
            [3, 2, 1],
            [2, 2, 2],
            [35, 1, 1],
        ];
        let wide_blocks = [
            [5, 1, 1],
            [35, 1, 1],
            [64, 1, 1],
            [4, 4, 4],
            [9, 8, 1],
            [64, 2, 1],
        ];
        let blocks = options.subgroups.map_or(blocks, |_| wide_blocks);
        let kernel = Kernel::new(Signature {
            name: format!("random_{seed}"),
            params: IdMap::default(),
            block: rng.pick(&blocks),
        });
        let mut b = Builder::new(kernel, Span::new(0));
        let mut generator = Self {
            digest: b.local(Scalar::U64, Some("digest")),
            b,
            grid: rng.pick(&[[1, 1, 1], [1, 1, 1], [3, 1, 1], [1, 2, 1], [2, 1, 2]]),
            risky: options.faults && rng.one_in(3),
            flow: control::Flow::new(!rng.one_in(3)),
            rng,
            options,
            args: Vec::new(),
            values: Vec::new(),
            locals: Vec::new(),
            scalars: Vec::new(),
            arrays: memory::Arrays::default(),
        };
        generator.next_line();
        generator
    }

    fn declare(&mut self) {
        for _ in 0..=self.rng.below(5) {
            let ty = self.rng.pick(&Scalar::ALL);
            let bytes = self.bytes(ty, 1);
            let param = self.param("scalar", ty, ParamKind::Value, Arg::Value(bytes));
            self.scalars.push((param, ty));
        }
        for _ in 0..6 {
            let (ty, uniform) = (self.rng.pick(&Scalar::ALL), self.rng.one_in(2));
            let item = self.b.local(ty, Some("variable"));
            self.locals.push(Known { item, ty, uniform });
        }
        self.declare_arrays();
    }

    fn param(&mut self, name: &str, ty: Scalar, kind: ParamKind, arg: Arg) -> ParamId {
        let (name, ty) = (format!("{name}{}", self.args.len()), Type::Scalar(ty));
        self.args.push(arg);
        self.b
            .kernel
            .signature
            .params
            .push(Param { name, ty, kind })
    }

    fn next_line(&mut self) {
        let (file, line) = ("random.rs".into(), self.b.kernel.spans.len() as u32 + 1);
        self.b.span = self.b.kernel.spans.push(Location { file, line });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_end_without_undefined_behaviour_and_some_fault() {
        let (mut faults, mut prints) = (0, 0);
        for seed in 0..200 {
            let mut case = generate(seed, Options::default());
            case.launch.strict_barriers = true;
            match case.expected().1 {
                Ok(printed) => prints += usize::from(!printed.is_empty()),
                Err(Stop::Fault { .. }) => faults += 1,
                Err(stop) => panic!("seed {seed}: {stop}"),
            }
        }
        assert!((20..80).contains(&faults), "{faults} kernels fault");
        assert!(prints >= 10, "{prints} kernels print");
    }

    #[test]
    fn options_rule_out_faults_and_prints() {
        let options = Options {
            faults: false,
            prints: false,
            subgroups: None,
        };
        for seed in 0..50 {
            let case = generate(seed, options);
            assert_eq!(case.expected().1, Ok(Vec::new()), "seed {seed}");
        }
    }
}
