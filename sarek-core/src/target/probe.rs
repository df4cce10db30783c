//! A kernel that finds what no Vulkan driver reports: which float operations flush subnormals,
//! whether `fma` is fused, whether arithmetic is rewritten, whether `f16` conversions are exact, and
//! whether long loops are cut short.
//!
//! Each trial applies one operation to operands from a buffer, which the driver cannot fold. A
//! result that differs from the IR's own definition marks a fault. For example, if half the least
//! normal number comes back as zero, the target gets `flushes_mul`. Two loops of 70,000 iterations
//! then count how far they get.

use super::{HalfSupport, Target, WidthFaults};
use crate::collections::{CollectVec, MapEach};
use crate::ir::math::Encoding;
use crate::ir::{BinaryOp, Const, Half, Op, Operand, Scalar, Side, Subnormals, UnaryOp};
use crate::verify::{self, Verified};

/// The length of each of the two loops. The only known limit is 65,535.
const ITERATIONS: u32 = 70_000;

/// The bytes of the buffer that each trial has: three operands and the result, 8 bytes to each.
const TRIAL_BYTES: usize = 32;

/// One operation on known operands.
struct Trial {
    /// IR that reads `%a`, `%b` and `%c`, and defines `%r`. `T` is the result's type.
    code: &'static str,
    operands: Vec<Const>,
    expected: Const,
    fault: Fault,
}

/// What a wrong result shows.
#[derive(Clone, Copy)]
enum Fault {
    /// This fault, in the result's width.
    Float(fn(&mut WidthFaults) -> &mut bool),
    /// The device has no more than this for `f16`.
    Half(HalfSupport),
}

/// The probe for one device.
pub struct Probe {
    trials: Vec<Trial>,
}

impl Probe {
    /// The probe for a device with or without `f64`. It needs no other feature.
    pub fn new(has_f64: bool) -> Self {
        let mut trials = trials(Scalar::F32);
        trials.extend(half_trials());
        if has_f64 {
            trials.extend(self::trials(Scalar::F64));
            trials.push(Trial {
                code: "%r T = cast %a",
                operands: vec![1e-44f64.into()],
                expected: (1e-44f64 as f32).into(),
                fault: Fault::Float(|faults| &mut faults.flushes_cast),
            });
        }
        Self { trials }
    }

    /// The kernel. One thread runs it, on one buffer that starts as [`input`](Self::input).
    pub fn kernel(&self) -> Verified {
        let mut body = String::new();
        let mut values = 0;
        for (number, trial) in self.trials.iter().enumerate() {
            let place = |position: usize, ty: Scalar| {
                let index = (number * TRIAL_BYTES + 8 * position) / ty.size() as usize;
                format!("m0 {ty}[{index}u32]")
            };
            let (ty, mut code) = (trial.expected.ty(), String::new());
            for (position, (name, operand)) in "abc".chars().zip(&trial.operands).enumerate() {
                let ty = operand.ty();
                code += &format!("%{name} {ty} = load {}\n", place(position, ty));
            }
            code += &format!("{}\nstore {} %r\n", trial.code, place(3, ty));
            code = code.replace('T', ty.name());
            for name in ["%a", "%b", "%c", "%t", "%r"] {
                if code.contains(name) {
                    code = code.replace(name, &format!("%{values}"));
                    values += 1;
                }
            }
            body += &code;
        }
        // Each loop reads its length from a word, and leaves there the iterations that it made.
        for number in 0..2 {
            let [limit, before, is_done, after] =
                [0, 1, 2, 3].map_each(|at| values + 4 * number + at);
            let word = self.trials.len() * TRIAL_BYTES / 4 + number;
            body += &format!(
                "%{limit} u32 = load m0 u32[{word}u32]
                set $0 0u32
                loop '{number} finite {{
                  %{before} u32 = get $0
                  %{is_done} bool = eq %{before} %{limit}
                  if %{is_done} {{ break '{number} }}
                  %{after} u32 = add %{before} 1u32
                  set $0 %{after}
                  store m0 u32[{word}u32] %{after}
                }}\n"
            );
        }
        let source = format!(
            r#"kernel "sarek_probe" block 1 1 1
            param "data" slice write u64  memory "data" buffer p0 0
            local u32 "iterations"
            spans "probe.rs" 1
            body {{ {body} }}"#
        );
        verify::parse(&source).expect("the probe is valid IR")
    }

    /// The buffer's bytes before the kernel runs.
    pub fn input(&self) -> Vec<u8> {
        let mut words = Vec::new();
        for trial in &self.trials {
            let end = words.len() + TRIAL_BYTES / 8;
            words.extend(trial.operands.iter().map(|operand| operand.bits()));
            words.resize(end, 0);
        }
        words.push(u64::from(ITERATIONS) << 32 | u64::from(ITERATIONS));
        words.into_iter().flat_map(u64::to_le_bytes).collect_vec()
    }

    /// [`Target::VULKAN`], with the faults that the buffer shows once the kernel has run.
    ///
    /// # Errors
    ///
    /// If the driver limits each loop on its own.
    /// [`with_loop_check`](crate::legalize::with_loop_check) can detect only a limit that all of a
    /// thread's loops share.
    pub fn read(&self, output: &[u8]) -> Result<Target, String> {
        let word = |at: usize| u64::from_le_bytes(std::array::from_fn(|byte| output[at + byte]));
        let mut target = Target::VULKAN;
        target.driver.is_probed = true;
        for (number, trial) in self.trials.iter().enumerate() {
            if word(number * TRIAL_BYTES + 24) == trial.expected.bits() {
                continue;
            }
            match (trial.fault, trial.expected.ty()) {
                (Fault::Float(fault), Scalar::F32) => *fault(&mut target.driver.floats.f32) = true,
                (Fault::Float(fault), _) => *fault(&mut target.driver.floats.f64) = true,
                (Fault::Half(most), _) => target.floats.f16 = target.floats.f16.min(most),
            }
        }
        let iterations = word(self.trials.len() * TRIAL_BYTES);
        let first = iterations as u32;
        let second = (iterations >> 32) as u32;
        if first.min(second) < ITERATIONS && second > 1 {
            let limit = first.min(second);
            return Err(format!(
                "its driver ends each loop after {limit} iterations; update the driver"
            ));
        }
        target.driver.loop_limit = (second < ITERATIONS).then_some(first);
        Ok(target)
    }
}

/// The trials of one width. Each operation gets a subnormal in each position, and a subnormal
/// result.
fn trials(ty: Scalar) -> Vec<Trial> {
    let f = Encoding::of(ty);
    let float = |bits: u64| Const::new(ty, bits);
    let [zero, tiny, small, least] = [0, 3, 5, f.unit].map_each(float);
    let [half, one, huge] = [f.one - f.unit, f.one, f.infinity - f.unit].map_each(float);
    let above_least = float(f.unit + 1);
    // The last bit of this number's square is lost if the product is rounded.
    let odd = float(f.one + 1);
    let minus_square = UnaryOp::Neg.eval(float(f.one + 2));

    let [minus_zero, minus_one] = [zero, one].map_each(|a| UnaryOp::Neg.eval(a));
    let nan = float(f.infinity | f.unit >> 1);
    let eval = |op: Op| op.eval(ty, Operand::constant).expect("they are constants");
    let binary = |op, [a, b]: [Const; 2]| eval(Op::Binary(op, a.into(), b.into()));
    let fma = |[a, b, c]: [Const; 3]| eval(Op::Fma(a.into(), b.into(), c.into(), Subnormals::Kept));
    let mut all = Trials {
        list: Vec::new(),
        fault: |faults| &mut faults.flushes_add,
    };

    for pair in [[tiny, least], [least, tiny], [above_least, least]] {
        let difference = binary(BinaryOp::Sub, pair);
        all.add("%r T = add %a %b", &pair, binary(BinaryOp::Add, pair));
        all.add("%r T = sub %a %b", &pair, difference);
        all.add("%t T = neg %b  %r T = add %t %a", &pair, difference);
    }

    all.fault = |faults| &mut faults.flushes_mul;
    for pair in [[tiny, huge], [huge, tiny], [least, half]] {
        all.add("%r T = mul %a %b", &pair, binary(BinaryOp::Mul, pair));
    }

    all.fault = |faults| &mut faults.flushes_fma;
    for triple in [
        [tiny, huge, zero],
        [huge, tiny, zero],
        [least, one, tiny],
        [least, half, zero],
    ] {
        all.add("%r T = fma %a %b %c", &triple, fma(triple));
    }

    all.fault = |faults| &mut faults.splits_fma;
    let triple = [odd, odd, minus_square];
    all.add("%r T = fma %a %b %c", &triple, fma(triple));

    all.fault = |faults| &mut faults.rewrites;
    all.add("%r T = add %a 0.0T", &[minus_zero], zero);
    all.add("%r T = mul %a 0.0T", &[minus_one], minus_zero);
    all.add("%r T = mul %a %b", &[minus_one, zero], minus_zero);
    all.add("%t T = mul %a %b  %r T = add %t %c", &triple, zero);
    all.add("%t T = add %a %b  %r T = sub %t %b", &[one, huge], zero);

    all.fault = |faults| &mut faults.ignores_nan;
    let code = "%t bool = ne %a %a  %r T = select %t %b 0.0T";
    all.add(code, &[nan, one], one);
    let code = "%t bool = ge %a %b  %r T = select %t %b 0.0T";
    all.add(code, &[nan, one], zero);

    all.fault = |faults| &mut faults.flushes_compare;
    for (code, expected) in [
        ("%t bool = lt %a %b  %r T = select %t %c 0.0T", one),
        ("%t bool = ge %a %b  %r T = select %t %c 0.0T", zero),
        ("%t bool = eq %a %b  %r T = select %t %c 0.0T", zero),
    ] {
        all.add(code, &[tiny, small, one], expected);
    }
    // A driver may turn these choices into instructions of their own.
    let code = "%t bool = lt %a 1.0T  %r T = select %t %a 1.0T";
    all.add(code, &[tiny], tiny);
    all.add("%r T = max %a 0.0T", &[tiny], tiny);
    all.add("%r T = min %a %b", &[tiny, one], tiny);
    all.list
}

/// The trials of `f16`'s conversions, whose rounding and subnormals Vulkan leaves to the driver.
fn half_trials() -> Vec<Trial> {
    let widened = |bits: u32| Half::F16.unpack(Side::Low, bits.into());
    let narrowed = |a: Const| Half::F16.pack(a, 0f32.into());
    let mut trials = Vec::new();
    let mut add = |most, code, operands: &[Const], expected| {
        trials.push(Trial {
            code,
            operands: operands.to_vec(),
            expected,
            fault: Fault::Half(most),
        });
    };

    // Subnormals, the negative zero and an infinity.
    for bits in [0x0001u32, 0x83ff, 0x8000, 0xfc00] {
        let code = "%r T = unpack f16 low %a";
        add(HalfSupport::Absent, code, &[bits.into()], widened(bits));
    }

    // Two ties and a number just past one; the same among subnormals; an underflow; two overflows.
    let (gap, least) = (1.0 / 1024.0, widened(1).float());
    let normals = [1.0 + 0.5 * gap, -1.0 - 1.5 * gap, 1.0 + 0.5001 * gap];
    let subnormals = [2.5 * least, -3.5 * least, 0.5001 * least];
    let extremes = [-1e-30, 65_520.0, -1e30];
    for number in [normals, subnormals, extremes].concat() {
        let a = Const::from(number as f32);
        let code = "%r T = pack f16 %a 0.0f32";
        add(HalfSupport::Widens, code, &[a], narrowed(a));
    }

    // A driver may drop a round trip, or round a product straight to `f16`. This product is a tie
    // only once it is an `f32`.
    let code = "%t f32 = mul %a %a  %b u32 = pack f16 %t 0.0f32
        %c f32 = unpack f16 low %b  %r T = mul %c %c";
    add(HalfSupport::Widens, code, &[1.0001f32.into()], 1f32.into());
    let factors = [0x3f80_0fff, 0x3f80_0001].map_each(|bits| f32::from_bits(bits).into());
    let code = "%t f32 = mul %a %b  %r T = pack f16 %t 0.0f32";
    add(HalfSupport::Widens, code, &factors, narrowed(1f32.into()));
    trials
}

struct Trials {
    list: Vec<Trial>,
    /// The fault that the next trials show.
    fault: fn(&mut WidthFaults) -> &mut bool,
}

impl Trials {
    #[inline(never)]
    fn add(&mut self, code: &'static str, operands: &[Const], expected: Const) {
        self.list.push(Trial {
            code,
            operands: operands.to_vec(),
            expected,
            fault: Fault::Float(self.fault),
        });
    }
}
