//! The kernels that every emitter's tests print, and the outside tools that judge the result.

use std::io::{ErrorKind, Write};
use std::process::{Command, Stdio};

use crate::ir::Scalar;
use crate::layout::{leaves, size_of};
use crate::opt;
use crate::testing::{Rng, Sweep, fixture, neighbours};
use crate::verify::{self, Verified, verify};

pub fn parse(source: &str) -> Verified {
    verify::parse(source).unwrap()
}

/// `if i < y.len() { y[i] = a * x[i] + y[i] }`, with the check that it needs.
pub fn saxpy() -> Verified {
    parse(
        r#"kernel "saxpy" block 256 1 1
        param "a" value f32  param "x" slice read f32  param "y" slice write f32
        memory "x" buffer p1 0  memory "y" buffer p2 0
        spans "src/main.rs" 5 6 7
        message @2 (u64 u64) "index out of bounds: the len is " {0} " but the index is " {1}
        body {
          %0 u32 = block_id x  %1 u64 = cast %0  %2 u64 = mul %1 256u64
          %3 u32 = thread_id x  %4 u64 = cast %3  %5 u64 "i" = add %2 %4
          @1 %6 u32 = len p2  %7 u64 = cast %6  %8 bool = lt %5 %7
          if %8 {
            @2 %9 u32 = len p1  %10 u64 = cast %9  %11 bool = lt %5 %10
            check %11 msg0(%10 %5)
            %12 f32 = arg p0 0  %13 f32 = load m0 f32[%5]  %14 f32 = mul %12 %13
            %15 f32 = load m1 f32[%5]  %16 f32 = add %14 %15
            store m1 f32[%5] %16
          }
        }"#,
    )
}

/// Stores at `src/main.rs:5`, in a branch at line 9 of a file with an awkward name, and at the
/// first line again.
pub fn two_files() -> Verified {
    let mut kernel = parse(
        r#"kernel "k" block 8 1 1  param "a" slice write u32  memory "a" buffer p0 0
        spans "src/main.rs" 5  spans "other" 9
        body {
          %0 u32 = thread_id x  store m0 u32[%0] 1u32  %1 bool = eq %0 3u32
          if %1 { @1 store m0 u32[20u32] 2u32 }  @0 store m0 u32[40u32] 3u32
        }"#,
    )
    .into_inner();
    kernel.spans.values_mut().last().unwrap().file = "C:\\größe\\\".rs".into();
    verify(kernel).unwrap()
}

/// A kernel with an `#[each]` input `m0` and output `m1` of these elements, in blocks of 4. Its
/// statements have the element's index in `%5`, and define values from `%8` on.
pub fn each([x, y]: [&str; 2], body: &str) -> Verified {
    parse(&format!(
        r#"kernel "each" block 4 1 1  param "x" each read {x}  param "y" each write {y}
        memory "x" buffer p0 0  memory "y" buffer p1 0  local u32  spans "k.rs" 1  message @0 () "no"
        body {{
          %0 u32 = block_id x  %1 u32 = thread_id x  %2 u32 = mul %0 4u32  %3 u32 = add %2 %1
          %4 u32 = len p0  %5 u64 = cast %3  %6 u64 = cast %4  %7 bool = lt %5 %6
          if %7 {{ {body} }}
        }}"#
    ))
}

/// Elements for [`each`], of every shape that coarsening treats apart.
pub const ELEMENTS: [&str; 9] = [
    "u32",
    "f32",
    "u8",
    "i16",
    "f64",
    "[f32 3]",
    "(u32 f32)",
    "(u8 i16 u32)",
    "[i8 3]",
];

/// Statements for [`each`] that mix `$0` with some fields of `x` and `y` and with the index, write
/// some fields of `y`, and may return or fault on the way.
pub fn random_each_body(rng: &mut Rng, kernel: &Verified) -> String {
    let (mut text, mut ids) = (String::new(), (8..).step_by(9));
    for _ in 0..=rng.below(16) {
        let memory = rng.pick(&[0, 1, 1]);
        let element = &kernel.signature.params.values().nth(memory).unwrap().ty;
        let leaf = rng.pick(&leaves(element));
        let (ty, size) = (leaf.ty, u64::from(leaf.ty.size()));
        let (stride, position) = (size_of(element) / size, leaf.offset / size);
        let first = ids.next().unwrap();
        let [scaled, index, before, mixed, value, word, sum, test, other] =
            std::array::from_fn(|at| format!("%{}", first + at));
        let mut access = match memory == 1 && !rng.one_in(3) {
            true => format!(
                "{value} {ty} = cast {mixed}  store m1 {ty}[{index}] {value}  {word} u32 = cast %5"
            ),
            false => {
                format!("{value} {ty} = load m{memory} {ty}[{index}]  {word} u32 = cast {value}")
            }
        };
        access += &format!("  {sum} u32 = add {word} {mixed}  set $0 {sum}");
        let access = match rng.below(12) {
            0 | 1 => format!("if {test} {{ {access} }}"),
            2 => format!("if {test} {{ {access}  return }}"),
            3 => format!("check {other} msg0()  {access}"),
            _ => access,
        };
        text += &format!(
            "{scaled} u64 = mul %5 {stride}u64  {index} u64 = add {scaled} {position}u64
            {before} u32 = get $0  {mixed} u32 = mul {before} 2654435761u32
            {test} bool = lt {mixed} 2147483648u32  {other} bool = lt {mixed} 4200000000u32  {access}\n"
        );
    }
    text
}

/// What the generator never makes: a spilled block, unused wide arguments, a buffer of structs,
/// two launch-sized arrays, odd constants, constant indices, empty arrays and `fast_math`.
pub fn corners() -> Verified {
    parse(
        r#"kernel "corners" block 4 2 1 fast_math max_registers 40
        param "many" value [u32 40]  param "unused" value f64  param "pairs" slice write (u8 f32)
        param "s" shared (u16 f32)
        memory "pairs" buffer p2 0  memory "s" shared u16 1 per p3  memory "s" shared f32 1 per p3
        memory "odd" constant f32 [1.5 -0.0 1e-40 7.038531e-26]  memory "own" private u32 2
        memory "none" shared u32 0  memory "none" constant i16 []  memory "big" shared u32 20000
        spans "k.rs" 1
        body {
          %0 u32 = arg p0 39  %1 f32 = load m3 f32[%0]  %2 f32 = load m3 f32[2u32]
          %3 f32 = native_sin %1  %4 f32 = native_cos %3  %5 f32 = native_exp2 %4  %6 f32 = native_log2 %5
          %7 f32 = div %6 %2  %8 f32 = sqrt %7  store m2 f32[5u32] %8  store m1 u16[%0] 70000u32
          barrier
          %9 f32 = load m2 f32[%0]  store m0 f32[1u32] %9  store m0 u8[0u32] 300u32
          %10 u32 = atomic add m4 u32[1u32] %0  %11 u32 = compare_exchange m4 u32[%0] %10 3u32
          %12 bool = eq %11 9u32
          if %12 {
            %13 i32 = load m6 i16[%0]  %14 u32 = cast %13
            store m7 u32[%0] %14  store m5 u32[7u32] %14  store m4 u32[4000000000u32] %14  store m0 u8[3000000000u32] %14
          }
        }"#,
    )
}

/// Text that would break out of a name or a comment, or collide, if it were printed as it is.
pub const HOSTILE_NAMES: [&str; 23] = [
    "",
    "_",
    "main",
    "args",
    "float",
    "min",
    "gl_Position",
    "GL",
    "__LINE__",
    "VULKAN",
    "t1",
    "len0",
    "Args",
    "x_len",
    "x_2",
    "9lives",
    "größe",
    "%tid.x",
    "WARP_SZ",
    "a\0b",
    "\" 1\n.target injected \"",
    "trailing\\",
    "*/\n#error injected\n.target injected\r\u{2028}",
];

/// A kernel in which everything has this name.
pub fn named(name: &str) -> Verified {
    let kernel = if name.len().is_multiple_of(2) {
        saxpy()
    } else {
        corners()
    };
    verify(fixture::renamed(kernel, name)).unwrap()
}

/// Every kernel that an outside tool should accept.
pub fn corpus() -> impl Iterator<Item = Verified> {
    let random = (0..40).map(|seed| {
        let kernel = fixture::case(seed).kernel;
        if seed % 2 == 0 {
            opt::optimize(kernel).checked
        } else {
            kernel
        }
    });
    let sweeps = Scalar::ALL.map(|ty| Sweep::new(ty, 0).case.kernel);
    let empty = parse(r#"kernel "empty" block 1 1 1 body { }"#);
    let fixed = [saxpy(), corners(), empty].into_iter().chain(sweeps);
    let copies = Scalar::ALL[1..].iter().map(|ty| {
        each(
            [ty.name(); 2],
            &format!("%8 {ty} = load m0 {ty}[%5]  store m1 {ty}[%5] %8"),
        )
    });
    let fixed = fixed
        .chain(copies)
        .chain((0..8).map(|seed| neighbours(seed).kernel));
    fixed.chain(HOSTILE_NAMES.map(named)).chain(random)
}

/// Gives `input` to a tool, and returns whether it is installed.
///
/// # Panics
///
/// If the tool complains, or if it is missing and `SAREK_REQUIRE` names it.
pub fn judge(tool: &str, arguments: &[&str], input: &[u8], listing: &str) -> bool {
    verdict(tool, arguments, input, listing).is_some()
}

/// Like [`judge`], but gives what the tool printed.
pub fn verdict(tool: &str, arguments: &[&str], input: &[u8], listing: &str) -> Option<String> {
    let mut command = Command::new(tool);
    let command = command.args(arguments).stdin(Stdio::piped());
    let mut child = match command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
    {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let required = std::env::var("SAREK_REQUIRE").unwrap_or_default();
            assert!(
                !required.split(',').any(|name| name == tool),
                "`{tool}` is not installed"
            );
            // The test harness would hide `eprintln!`.
            writeln!(std::io::stderr(), "skipped: `{tool}` is not installed").unwrap();
            return None;
        }
        child => child.unwrap(),
    };
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{listing}\n{tool}: {said}");
    Some(said)
}
