//! Searches against a pretended driver, which is the interpreter with one fault.

use std::time::Duration;

use sarek_core::ir::{BinaryOp, Op, StmtKind, walk_mut};
use sarek_core::target::Target;
use sarek_core::text;
use sarek_core::verify::verify;

use super::*;

const CASE: &str = r#"call 5 3 0 0
call 9 2 0 1
call 6 0 0 1
kernel "k" block 32 1 1
param "case" each read [u64 4]
param "hash" each write u64
memory "case" buffer p0 0
memory "hash" buffer p1 0
memory "own" private u32 2
local u64
local u64
spans "k.rs" 1
body {
  %0 u32 = thread_id x  %1 u32 = len p0  %2 bool = lt %0 %1
  if %2 {
    %3 u32 = mul %0 4u32  %4 u64 = load m0 u64[%3]  %5 u32 = add %3 1u32  %6 u64 = load m0 u64[%5]
    loop '0 finite {
      %7 u64 = get $0  %8 bool = eq %7 %6
      if %8 { break '0 }
      %9 u64 = add %7 1u64  set $0 %9
      %10 u64 = get $1  %11 u64 = xor %10 %4  %12 u32 = cast %9  %13 u64 = shl %11 %12  set $1 %13
    }
    %14 u64 = get $1  %15 u64 = max %14 %4  %16 f32 = cast %15  %17 f32 = sqrt %16
    %18 u64 = cast %17  %19 u64 = mul %18 77u64
    store m1 u64[%0] %19
  }
}"#;

fn parse(text: &str) -> Result<Case> {
    Case::parse(text, Target::VULKAN)
}

/// The smallest failure on a driver that rewrites operations with `fault`, as IR.
fn reduce(fault: fn(&mut Op) -> Result<(), String>) -> Option<(Answer, String)> {
    let mut device = |case: &Case| {
        let (mut kernel, mut built) = (case.kernel.clone().into_inner(), Ok(()));
        walk_mut(&mut kernel.body, &mut |stmt| {
            if let (StmtKind::Let(_, op), Ok(())) = (&mut stmt.kind, &built) {
                built = fault(op);
            }
        });
        let case = Case {
            kernel: verify(kernel)?,
            ..case.clone()
        };
        Ok(built.and_then(|()| Oracle::of(&case).expect(&case).ok_or("it is lost".into())))
    };
    let mut search = Search {
        device: &mut device,
        save: &mut |failure| parse(&failure.case.print()).map(drop),
        deadline: Instant::now() + Duration::from_secs(600),
    };
    let Failure { case, found, .. } = search.run(&parse(CASE).unwrap()).unwrap()?;
    assert_eq!(case.calls.len(), 1);
    let ir = text::print(&case.kernel);
    assert!(edit::statements(&case.kernel.body) <= 5, "{ir}");
    Some((found, ir))
}

#[test]
fn a_right_driver_gives_nothing_to_reduce() {
    assert!(reduce(|_| Ok(())).is_none());
}

#[test]
fn a_wrong_value_shrinks_to_the_faulty_operation() {
    let (found, ir) = reduce(|op| {
        if let Op::Binary(kind @ BinaryOp::Max, ..) = op {
            *kind = BinaryOp::Min;
        }
        Ok(())
    })
    .unwrap();
    assert!(found.is_ok() && ir.contains("= max"), "{ir}");
}

#[test]
fn a_refusal_shrinks_to_the_refused_operation() {
    let (found, ir) = reduce(|op| match op {
        Op::Binary(BinaryOp::Max, ..) => Err("no".into()),
        _ => Ok(()),
    })
    .unwrap();
    assert!(found == Err("no".into()) && ir.contains("= max"), "{ir}");
}

#[test]
fn what_vulkan_leaves_open_has_no_expected_output() {
    let lowered = parse(CASE).unwrap().print();
    let (header, _) = lowered.split_once("local ").unwrap();
    let expect = |body: &str| {
        let body =
            format!("spans \"k.rs\" 1  body {{ {body}  %2 u64 = cast %1  store m1 u64[0u32] %2 }}");
        let case = parse(&(header.to_owned() + &body)).unwrap();
        Oracle::of(&case).expect(&case)
    };
    assert!(expect("%0 u32 = cast 31u64  %1 u32 = shl 1u32 %0").is_some());
    for body in [
        "%0 u32 = cast 32u64  %1 u32 = shl 1u32 %0",
        "store m2 u32[0u32] 1u32  %0 u32 = load m2 u32[1u32]  %1 u32 = and %0 0u32",
        "%0 f32 = neg 1.0f32  %1 u32 = cast %0",
        "%0 u32 = thread_id x  %1 u32 = not %0",
        "%0 f32 = div 1.0f32 3.0f32  %1 u32 = bitcast %0",
        "%0 f32 = mul 1e-20f32 1e-20f32  %1 u32 = bitcast %0",
    ] {
        assert_eq!(expect(body), None, "{body}");
    }
}
