use super::{id, print, print_noted};
use crate::ids::Id;
use crate::ir::{Const, Local, Location, Piece, Scalar, Span, Stmt, StmtKind, Variable};
use crate::opt::optimize;
use crate::testing::fixture::{self, kernel, seeds, source};
use crate::testing::{Options, Rng, generate};
use crate::verify::{Verified, parse, parse_noted, verify};

/// Has every word of the syntax that the generator does not use.
const RARE: &str = r#"kernel "rare" block 2 3 4 fast_math
param "a" value "Pair"(usize [(isize bool) 2] ())
param "b" each write f32
param "c" soa read (u8 f64)
param "d" shared u16
param "e" slice atomic u32
memory "c1" buffer p2 1
memory "d" shared u16 3 per p3
memory "t" constant f32 [-0.0 1e-45 0x7fc00001]
memory "r" report
local f64
spans "a.rs" 1 2
spans "b.rs" 3
spans "a.rs" 4
message @2 (bool i8) {0 choice ("no") () ("yes " {1 hex plus alternate zero center "\"" width 9 precision 2})}
unused %1 u8 "spare"
unused '0
body {
  @1 %3 u32 = dispatch_id y
  %0 u32 "base" = block_base z
  loop '1 "outer" finite unroll full {
    @0 %2 u32 = view_offset 1
    if false {
    } else {
      print msg0(true -128i8)
      break '1
    }
  }
  %4 f32 = native_log2 0xff800000f32
}
"#;

/// Has every word of the notes' syntax.
const NOTES: &str = "overflow %0 @1 add %3 1u32 if true unless false
collective @2
scratch m1
payload m0
ignores_width
";

#[track_caller]
fn round_trip(kernel: &Verified) {
    let text = print(kernel);
    assert!(
        text.bytes()
            .all(|byte| byte == b'\n' || (b' '..=b'~').contains(&byte))
    );
    assert_eq!(parse(&text).as_ref(), Ok(kernel));
}

#[test]
fn rare_syntax_reads_back() {
    assert_eq!(print(&parse(RARE).unwrap()), RARE);
    let noted = [NOTES, RARE].concat();
    let (kernel, notes) = parse_noted(&noted).unwrap();
    assert_eq!(print_noted(&kernel, &notes), noted);
}

#[test]
fn generated_kernels_read_back() {
    (0..seeds()).for_each(|seed| round_trip(&fixture::case(seed).kernel));
}

#[test]
fn any_name_reads_back() {
    let names = [
        "",
        "\"",
        "\\",
        "\\\"",
        "} body {",
        "a\n\r\t\0b",
        "\\u{41}",
        "é\u{202e}😀'",
    ];
    for name in names {
        let mut kernel = fixture::renamed(parse(RARE).unwrap(), name);
        kernel
            .messages
            .values_mut()
            .for_each(|m| m.pieces.push(Piece::Text(name.into())));
        let (file, line) = (name.into(), u32::MAX);
        kernel.spans.push(Location { file, line });
        round_trip(&verify(kernel).unwrap());
    }
}

#[test]
fn any_constant_reads_back() {
    let (mut kernel, mut rng) = (kernel("").into_inner(), Rng::new(1));
    for ty in Scalar::ALL {
        let local: Local = kernel.locals.push(Variable { ty, name: None });
        for _ in 0..300 {
            // Runs of ones and zeros make NaNs, infinities and subnormals likely.
            let (bits, run) = (rng.bits(), u64::MAX << rng.below(64));
            let kind = StmtKind::Set(
                local,
                Const::new(ty, rng.pick(&[bits, bits | run, bits & !run, run])).into(),
            );
            let span = Span::new(0);
            kernel.body.push(Stmt { kind, span });
        }
    }
    round_trip(&verify(kernel).unwrap());
}

#[test]
fn errors_name_the_line_and_the_cause() {
    let error = |body: &str| parse(&source(body)).unwrap_err().to_string();
    assert_eq!(
        error("set $0 256u8"),
        "line 17: expected an operand, found `256u8`"
    );
    assert!(error("%4000000000 u32 = len p0").ends_with("%0 is not declared"));
    assert!(error("block '0 { } block '0 { }").ends_with("'0 is declared twice"));
    assert!(error("} barrier").contains("expected the end of the text"));
    assert!(error(&"if true {".repeat(100_000)).ends_with("nests more than 256 deep"));
    let deep = source("").replace("value u32", &format!("value {}", "(".repeat(100_000)));
    assert!(
        parse(&deep)
            .unwrap_err()
            .to_string()
            .ends_with("nest more than 64 deep")
    );
}

#[test]
fn damaged_text_is_refused_or_is_a_kernel() {
    let generated = print(&optimize(generate(3, Options::default()).kernel).checked);
    let (mut rng, mut refused, tries) = (Rng::new(2), 0, 10 * seeds());
    let noted = [NOTES, RARE].concat();
    for _ in 0..tries {
        let original = rng.pick(&[RARE, &noted, &generated]);
        let mut text: Vec<char> = original.chars().collect();
        let (at, from) = (rng.below(text.len()), rng.below(text.len()));
        match rng.below(5) {
            0 => text.truncate(at),
            1 => drop(text.drain(at..text.len().min(at + rng.below(20)))),
            2 => text.insert(at, rng.pick(&['\\', '"', 'é', '😀', '{', '9', '-', ' '])),
            3 => text[at] = text[from],
            _ => {
                let digit = text[at..].iter_mut().find(|c| c.is_ascii_digit());
                digit
                    .into_iter()
                    .for_each(|c| *c = rng.pick(&['0', '1', '2', '3', '8']));
            }
        }
        match parse_noted(&String::from_iter(text)) {
            Ok((kernel, _)) => round_trip(&kernel),
            Err(_) => refused += 1,
        }
    }
    assert!((tries / 2..tries).contains(&refused), "{refused} refused");
}

#[test]
fn the_id_is_fnv_1a() {
    assert_eq!(id(""), 0xcbf2_9ce4_8422_2325);
    assert_eq!(id("foobar"), 0x8594_4171_f739_67e8);
}
