//! Seeded tile kernels, each with a launch and the buffers that host Rust says it leaves.

use crate::ids::{Id, IdMap};
use crate::interp::{Arg, Launch};
use crate::ir::math::{Math, shifted};
use crate::ir::{
    Access, Address, Axis, Builder, Const, Factor, Input, Kernel, Location, LoopHints, MemoryInfo,
    Message, Operand, Param, ParamId, ParamKind, Product, Scalar, Signature, Space, Span, StmtKind,
    TileFormat, TileLayout, TileOp, Type, Window,
};
use crate::testing::Rng;
use crate::verify::{Verified, verify};

pub struct Case {
    pub kernel: Verified,
    pub launch: Launch,
    pub expected: Vec<Arg>,
}

/// Draws a random entry.
type Entries<'a> = &'a dyn Fn(&mut Rng) -> Const;

/// A matrix in a buffer of its own, which holds random scalars around it too.
struct Matrix {
    window: Window,
    param: usize,
    start: u32,
    extent: [u32; 2],
    stride: [u32; 2],
}

struct Generator {
    b: Builder,
    rng: Rng,
    args: Vec<Arg>,
}

impl Matrix {
    fn index(&self, position: [u32; 2]) -> Option<usize> {
        let exists = position[0] < self.extent[0] && position[1] < self.extent[1];
        let index = self.start + position[0] * self.stride[0] + position[1] * self.stride[1];
        exists.then_some(index as usize)
    }

    fn get(&self, args: &[Arg], position: [u32; 2]) -> Option<Const> {
        let (ty, mut bits) = (self.window.at.ty, [0; 8]);
        let size = ty.size() as usize;
        let bytes = &args[self.param].bytes()[self.index(position)? * size..][..size];
        bits[..size].copy_from_slice(bytes);
        Some(Const::new(ty, u64::from_le_bytes(bits)))
    }

    fn set(&self, args: &mut [Arg], position: [u32; 2], value: Const) {
        if let Some(index) = self.index(position) {
            write(&mut args[self.param], index, value);
        }
    }
}

fn write(buffer: &mut Arg, index: usize, value: Const) {
    let Arg::Buffer { columns, .. } = buffer else {
        panic!("the argument is no buffer");
    };
    let size = value.ty().size() as usize;
    columns[0][index * size..][..size].copy_from_slice(&value.bits().to_le_bytes()[..size]);
}

fn positions([rows, columns]: [u32; 2]) -> impl Iterator<Item = [u32; 2]> {
    (0..rows).flat_map(move |row| (0..columns).map(move |column| [row, column]))
}

fn transposed(mut window: Window) -> Window {
    window.extent.reverse();
    window.stride.reverse();
    window
}

impl Generator {
    fn new(seed: u64, rng: Rng, threads: u32) -> Self {
        let mut kernel = Kernel::new(Signature {
            name: format!("tiles_{seed}"),
            params: IdMap::default(),
            block: [threads, 1, 1],
        });
        let file = "tiles.rs".into();
        kernel.spans.push(Location { file, line: 1 });
        let (b, args) = (Builder::new(kernel, Span::new(0)), Vec::new());
        Self { b, rng, args }
    }

    fn param(&mut self, ty: Scalar, kind: ParamKind, arg: Arg) -> ParamId {
        let (name, ty) = (format!("p{}", self.args.len()), Type::Scalar(ty));
        self.args.push(arg);
        (self.b.kernel.signature.params).push(Param { name, ty, kind })
    }

    /// A number that no pass knows.
    fn argument(&mut self, number: u32) -> Operand {
        let bytes = Arg::Value(number.to_le_bytes().into());
        let param = self.param(Scalar::U32, ParamKind::Value, bytes);
        self.b.input(Input::Arg(param, 0))
    }

    fn memory(&mut self, ty: Scalar, space: Space) -> Address {
        let name = format!("m{}", self.b.kernel.memories.len());
        let memory = self.b.kernel.memories.push(MemoryInfo { name, space });
        let index = 0u32.into();
        Address { memory, ty, index }
    }

    fn buffer(&mut self, access: Access, len: u32, entry: Entries) -> Address {
        let ty = entry(&mut self.rng).ty();
        let mut arg = Arg::buffer(len, vec![0; (len * ty.size()) as usize]);
        for index in 0..len as usize {
            write(&mut arg, index, entry(&mut self.rng));
        }
        let param = self.param(ty, ParamKind::Slice(access), arg);
        self.memory(ty, Space::Buffer { param, column: 0 })
    }

    /// A fragment that need not start its memory.
    fn fragment(&mut self, ty: Scalar, shape: [u32; 2]) -> Address {
        let layout = TileLayout::new(shape, self.b.kernel.signature.block).unwrap();
        let start = self.rng.pick(&[0u32, 0, 3]);
        let at = self.memory(ty, Space::Fragment(ty, start + layout.fragment_len()));
        let index = start.into();
        Address { index, ..at }
    }

    /// All of `size`, a multiple of 8 that is less, any less, or rarely none.
    fn clipped(&mut self, size: u32) -> u32 {
        let less = self.rng.below(size as usize) as u32 + 1;
        match self.rng.below(16) {
            0 => 0,
            1..5 => less,
            5..8 => less.next_multiple_of(8).min(size),
            _ => size,
        }
    }

    /// Row-major, column-major or neither, and aligned or not.
    fn matrix(&mut self, access: Access, extent: [u32; 2], entry: Entries) -> Matrix {
        let piece = 16 / entry(&mut self.rng).ty().size();
        let is_aligned = !self.rng.one_in(3);
        let inner = self.rng.pick(&[1, 1, 0]);
        let mut stride = [1; 2];
        let mut start = self.rng.pick(&[0, piece, 2 * piece, 1, 2]);
        if is_aligned {
            stride[1 - inner] = (extent[inner] + 1).next_multiple_of(piece);
        } else {
            stride[inner] = self.rng.pick(&[1, 1, 3]);
            stride[1 - inner] = extent[inner] * stride[inner] + self.rng.pick(&[0, 1, 5]);
            start += 1;
        }
        let last = |axis: usize| (extent[axis].max(1) - 1) * stride[axis];
        let param = self.args.len();
        let at = self.buffer(access, start + last(0) + last(1) + 1, entry);
        let index = self.argument(start);
        let index = self
            .b
            .cast(index, self.rng.pick(&[Scalar::U32, Scalar::U64]));
        let window = Window {
            at: Address { index, ..at },
            extent: extent.map(|extent| self.argument(extent)),
            stride: stride.map(|stride| match is_aligned || self.rng.one_in(2) {
                true => stride.into(),
                false => self.argument(stride),
            }),
            is_aligned,
        };
        Matrix {
            window,
            param,
            start,
            extent,
            stride,
        }
    }

    fn load(&mut self, shape: [u32; 2], from: Window, fill: Const) -> Address {
        let (to, fill) = (self.fragment(from.at.ty, shape), fill.into());
        self.push(TileOp::Load {
            shape,
            to,
            from,
            fill,
        });
        to
    }

    /// A check that each thread passes, though no pass can know that.
    fn perhaps_check(&mut self) {
        if self.rng.one_in(3) {
            let thread = self.b.input(Input::ThreadId(Axis::X));
            let limit = self.argument(1024);
            let holds = self.b.lt(thread, limit);
            let message = self.b.kernel.messages.push(Message {
                pieces: Vec::new(),
                args: Vec::new(),
                span: self.b.span,
            });
            self.b.push(StmtKind::Check(holds, message, Vec::new()));
        }
    }

    fn push(&mut self, op: TileOp) {
        self.b.push(StmtKind::Tile(op.into()));
    }

    fn finish(self, expected: Vec<Arg>) -> Case {
        Case {
            kernel: verify(self.b.kernel).unwrap(),
            launch: Launch::new([1; 3], self.args),
            expected,
        }
    }
}

/// Loads a tile, writes out each thread's fragment, and stores the tile through another window.
pub fn transfer(seed: u64) -> Case {
    use Scalar::{F32, I8, I16, U8, U16, U32, U64};
    let mut rng = Rng::new(seed);
    let threads = rng.pick(&[32, 64, 96]);
    let rows = rng.pick(&[1, threads / 2, threads / 2, threads]);
    let shape = [rows, rng.pick(&[1, 16, 32, 48, 64])];
    let ty = rng.pick(&[U16, U16, U16, I16, F32, U32, U8, I8, U64]);
    // No float is a NaN.
    let entry = move |rng: &mut Rng| Const::new(ty, rng.bits() & !(1 << 30));
    let fill = entry(&mut rng);
    let mut g = Generator::new(seed, rng, threads);

    let [input, output] = [Access::Read, Access::Write].map(|access| {
        let extent = shape.map(|size| g.clipped(size));
        g.matrix(access, extent, &entry)
    });
    let fragment = g.load(shape, input.window, fill);
    let held = TileLayout::new(shape, [threads, 1, 1]).unwrap().held();
    let len = held[0] * held[1];
    let listing = g.buffer(Access::Write, threads * len, &entry);
    let thread = g.b.input(Input::ThreadId(Axis::X));
    let first = g.b.mul(thread, len);
    for nth in 0..len {
        let at = shifted(&mut g.b, fragment, nth);
        let (value, index) = (g.b.load(at), g.b.add(first, nth));
        g.b.push(StmtKind::Store(Address { index, ..listing }, value));
    }
    g.push(TileOp::Store {
        shape,
        to: output.window,
        from: fragment,
    });

    let mut expected = g.args.clone();
    let entry_at = |position| input.get(&g.args, position).unwrap_or(fill);
    for position in positions(shape) {
        output.set(&mut expected, position, entry_at(position));
    }
    for [thread, nth] in positions([threads, len]) {
        let (i, j) = (nth / held[1], nth % held[1]);
        let row = thread / 32 * 16 + thread % 32 / 4 + i % 2 * 8 + i / 2 * (threads / 2);
        let column = thread % 4 * 2 + j % 2 + j / 2 * 8;
        let value = entry_at([row % shape[0], column % shape[1]]);
        let index = (thread * len + nth) as usize;
        write(expected.last_mut().unwrap(), index, value);
    }
    g.finish(expected)
}

/// A random factor. Its products add up exactly in any order, except in `F32`.
fn factor(format: TileFormat, rng: &mut Rng) -> Const {
    let (sign, exponent, fraction) = (rng.bits() & 1, rng.bits() % 4, rng.bits() % 4);
    let float = |exponent_bits: u32, fraction_bits: u32| {
        let exponent = (1 << (exponent_bits - 1)) - 2 + exponent;
        ((sign << exponent_bits | exponent) << 2 | fraction) << (fraction_bits - 2)
    };
    let bits = match format {
        _ if rng.one_in(16) => 0,
        TileFormat::F16 => float(5, 10),
        TileFormat::Bf16 => float(8, 7),
        TileFormat::F32 => float(8, 23) | rng.bits() & 0x1f_ffff,
        TileFormat::Tf32 => float(8, 23) | rng.bits() & 0x1fff,
        TileFormat::I8 | TileFormat::U8 => rng.bits(),
        TileFormat::E4m3 => float(4, 3),
        TileFormat::E5m2 => float(5, 2),
    };
    Const::new(format.scalar(), bits)
}

/// `a * b + sum`, for such factors.
fn add_term(format: TileFormat, [a, b]: [Const; 2], sum: Const) -> Const {
    let decode = |entry: Const, exponent_bits: u32, fraction_bits: u32| {
        let (bits, unit) = (entry.bits() as i32, 1 << fraction_bits);
        let exponent = bits >> fraction_bits & ((1 << exponent_bits) - 1);
        let scale = 2f32.powi(exponent - ((1 << (exponent_bits - 1)) - 1));
        let magnitude = (unit + bits % unit) as f32 / unit as f32 * scale;
        match bits >> (exponent_bits + fraction_bits) {
            _ if bits == 0 => 0.0,
            0 => magnitude,
            _ => -magnitude,
        }
    };
    let number = |entry: Const| match format {
        TileFormat::F16 => decode(entry, 5, 10),
        TileFormat::Bf16 => decode(entry, 8, 7),
        TileFormat::E4m3 => decode(entry, 4, 3),
        TileFormat::E5m2 => decode(entry, 5, 2),
        TileFormat::Tf32 => f32::from_bits(entry.bits() as u32 & !0x1fff),
        _ => entry.float() as f32,
    };
    match sum.ty() {
        Scalar::F32 => number(a).mul_add(number(b), sum.float() as f32).into(),
        ty => Const::number(ty, a.int() * b.int() + sum.int()),
    }
}

/// One product, or a loop of them along k. Each factor is a window, is held, or is held transposed.
pub fn product(seed: u64) -> Case {
    let format = match seed as usize % 12 {
        8.. => TileFormat::F16,
        nth => TileFormat::ALL[nth],
    };
    let start = |rng: &mut Rng| Const::number(format.sum(), rng.below(100) as i128);
    product_of(seed, format, &|rng| factor(format, rng), &start)
}

/// The same in `F32`, where the terms are subnormal, or the sums start as subnormals and the terms are zeros.
pub fn tiny_product(seed: u64) -> Case {
    let (scale, most) = [(2f32.powi(-70), 1), (0.0, 100)][seed as usize % 2];
    let entry = |rng: &mut Rng| {
        (factor(TileFormat::F32, rng).float() as f32 * scale)
            .abs()
            .into()
    };
    let start = |rng: &mut Rng| f32::from_bits(rng.below(most) as u32).into();
    product_of(seed, TileFormat::F32, &entry, &start)
}

fn product_of(seed: u64, format: TileFormat, entry: Entries, start: Entries) -> Case {
    let mut rng = Rng::new(seed);
    let threads = rng.pick(&[32, 32, 64, 96]);
    let m = threads / 2 * rng.pick(&[1, 1, 2]);
    let n = rng.pick(&[16, 32, 32, 48]);
    let k = format.depth_step() * rng.pick(&[1, 2, 2, 3, 4]);
    let steps = rng.pick(&[1, 2, 2, 3]);
    let mut g = Generator::new(seed, rng, threads);

    let depth = g.clipped(steps * k);
    let extents = [[g.clipped(m), depth], [depth, g.clipped(n)]];
    let factors = extents.map(|extent| g.matrix(Access::Read, extent, entry));
    let (ty, zero) = (format.sum(), Const::zero(format.sum()));
    let extent = [g.clipped(m), g.clipped(n)];
    let output = g.matrix(Access::Write, extent, start);
    let accumulates = steps > 1 || g.rng.one_in(2);
    let sum = match accumulates {
        true => g.load([m, n], output.window, zero),
        false => g.fragment(ty, [m, n]),
    };

    let multiply = |g: &mut Generator, done: Operand| {
        let factor = |side: usize| {
            let (mut window, axis) = (factors[side].window, 1 - side);
            let skipped = g.b.mul(done, window.stride[axis]);
            window.at = shifted(&mut g.b, window.at, skipped);
            let left = g.b.sub(window.extent[axis], done);
            window.extent[axis] = g.b.at_most(left, k);
            let shape = [[m, k], [k, n]][side];
            let fits = |shape| TileLayout::new(shape, [threads, 1, 1]).is_some();
            let fill = Const::zero(format.scalar());
            match g.rng.below(4) {
                0 if fits(shape) => Factor::Held(g.load(shape, window, fill)),
                1 if fits([shape[1], shape[0]]) => {
                    Factor::Transposed(g.load([shape[1], shape[0]], transposed(window), fill))
                }
                _ => Factor::Window(window),
            }
        };
        let factors = [0, 1].map(factor);
        g.push(TileOp::Product(Product {
            format,
            shape: [m, n, k],
            factors,
            sum,
            accumulates,
        }));
    };
    if steps == 1 {
        multiply(&mut g, 0u32.into());
    } else {
        let (counter, label) = (g.b.local(Scalar::U32, None), g.b.kernel.labels.push(None));
        g.b.open();
        for _ in 0..g.rng.pick(&[1, 1, 1, 2]) {
            let done = g.b.get(counter);
            let is_over = g.b.ge(done, factors[0].window.extent[1]);
            g.b.break_if(is_over, label);
            let next = g.b.add(done, k);
            g.b.set(counter, next);
            g.perhaps_check();
            multiply(&mut g, done);
        }
        if g.rng.one_in(4) {
            // The sum passes through memory in each iteration.
            g.push(TileOp::Store {
                shape: [m, n],
                to: output.window,
                from: sum,
            });
            let (to, from, fill) = (sum, output.window, zero.into());
            g.push(TileOp::Load {
                shape: [m, n],
                to,
                from,
                fill,
            });
        }
        let body = g.b.close();
        g.b.push(StmtKind::Loop(label, LoopHints::FINITE, body));
    }
    g.push(TileOp::Store {
        shape: [m, n],
        to: output.window,
        from: sum,
    });

    let mut expected = g.args.clone();
    for [row, column] in positions(extent) {
        let start = output.get(&g.args, [row, column]).filter(|_| accumulates);
        let total = (0..depth).fold(start.unwrap_or(zero), |total, term| {
            let terms = [(0, [row, term]), (1, [term, column])].map(|(side, position)| {
                let entry = factors[side].get(&g.args, position);
                entry.unwrap_or(Const::zero(format.scalar()))
            });
            add_term(format, terms, total)
        });
        output.set(&mut expected, [row, column], total);
    }
    g.finish(expected)
}
