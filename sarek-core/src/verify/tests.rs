use super::{MAX_DEPTH, MAX_TYPE_DEPTH, ParseError, parse, verify};
use crate::ids::Id;
use crate::ir::{Kernel, Label, Memory, Scalar, Space, Span, Stmt, StmtKind, Type, Value};
use crate::testing::fixture::{kernel, source};

#[track_caller]
fn check(text: &str, rule: &str) {
    match parse(text) {
        Err(ParseError::Invalid(error)) => assert!(error.to_string().contains(rule), "{error}"),
        other => panic!("expected `{rule}`, found {:?}", other.map(drop)),
    }
}

#[test]
fn statements_that_break_a_rule_are_refused() {
    let cases = [
        ("set $0 %0", "%0 is not in scope"),
        ("%0 u32 = add %0 1u32", "%0 is not in scope"),
        (
            "if true { %0 u32 = len p0 } set $0 %0",
            "%0 is not in scope",
        ),
        (
            "if true { %0 u32 = len p0 } else { set $0 %0 }",
            "%0 is not in scope",
        ),
        ("block '0 { } break '0", "does not enclose"),
        ("break '7", "does not enclose"),
        ("return barrier", "a statement follows"),
        ("loop '0 { break '0 barrier }", "a statement follows"),
        ("@9 barrier", "no such span"),
        ("loop '0 unroll 0 { }", "no loop unrolls to no copies"),
        ("%0 f32 = shuffle up 1.0f32 1u64", "expected u32, found u64"),
        ("%0 u32 = vote ballot true", "expected u64, found u32"),
        ("%0 u32 = uniform block 1i32", "expected u32, found i32"),
        (
            "store_wide m1 u32[0u32] (1u32 2u32 3u32)",
            "no wide access has 3",
        ),
        ("store_wide m1 u8[0u32] (1u8 2u8)", "2 scalars of type u8"),
        ("store_wide m0 u32[0u32] (1u32 2u32)", "read-only"),
        (
            "load_wide (%0 u32 %1 f32) m0 u32[0u32]",
            "expected u32, found f32",
        ),
        (
            "load_wide (%0 u32 %1 u32) m3 u32[0u32]",
            "only buffers and shared",
        ),
        ("set $9 1u32", "no such local"),
        (
            "set $0 1i32",
            "k.rs:1: `set $0 1i32`: expected u32, found i32",
        ),
        ("%0 i32 = get $0", "expected u32, found i32"),
        ("if 1u32 { }", "expected bool"),
        ("%0 u32 = add 1u32 1u64", "expected u32, found u64"),
        ("%0 u64 = shl 1u64 1u64", "expected u32, found u64"),
        ("%0 f32 = rem 1.0f32 1.0f32", "`rem` takes no f32"),
        ("%0 i32 = mul_high 1i32 1i32", "takes no i32"),
        ("%0 bool = add true true", "takes no bool"),
        ("%0 i32 = abs 1i32", "takes no i32"),
        ("%0 f64 = native_sin 1.0f64", "takes no f64"),
        ("%0 u8 = count_ones 1u8", "expected u32, found u8"),
        ("%0 bool = lt true false", "takes no bool"),
        ("%0 u32 = eq 1u32 1u32", "expected bool"),
        ("%0 u32 = fma 1u32 1u32 1u32", "takes no u32"),
        ("%0 u32 = select true 1u32 1i32", "expected u32"),
        ("%0 f32 = cast true", "no cast from bool to f32"),
        ("%0 bool = cast 1u8", "no cast from u8 to bool"),
        ("%0 u64 = bitcast 1.0f32", "no bitcast"),
        ("%0 u8 = bitcast true", "no bitcast"),
        ("%0 u64 = thread_id x", "expected u32"),
        ("%0 u32 = len p2", "has no length"),
        ("%0 u32 = len p3", "no such parameter"),
        ("%0 f32 = arg p2 0", "expected u32"),
        ("%0 u32 = arg p2 1", "no such argument"),
        ("%0 u32 = arg p0 0", "no such argument"),
        ("%0 u32 = view_offset 2", "no buffer has that binding"),
        ("%0 u32 = load m9 u32[0u32]", "no such memory"),
        ("%0 u32 = load m0 u32[0i32]", "an index is"),
        ("%0 u64 = load m0 u32[0u32]", "expected u32"),
        ("%0 bool = load m0 bool[0u32]", "as a u8"),
        ("%0 i32 = load m2 i32[0u32]", "the memory holds u32"),
        ("store m0 u32[0u32] 1u32", "read-only"),
        ("store m4 u32[0u32] 1u32", "read-only"),
        ("store m1 u8[0u32] 1i32", "expected u8"),
        ("%0 u32 = atomic add m0 u32[0u32] 1u32", "read-only"),
        ("%0 u32 = atomic_load m4 u32[0u32]", "has no atomics"),
        ("%0 i16 = atomic_load m1 i16[0u32]", "32- or 64-bit integer"),
        ("%0 u16 = atomic add m1 u16[0u32] 1u16", "no atomic `add`"),
        (
            "%0 u32 = atomic f16_add m3 u32[0u32] 1u32",
            "no atomic `f16_add`",
        ),
        ("%0 u32 = pairwise f16 div 1u32 1u32", "no pairwise `div`"),
        ("%0 u64 = dot 1u64 1u64 1u64", "takes no u64"),
        ("atomic_store m1 f32[0u32] 1.0f32", "32- or 64-bit integer"),
        (
            "%0 f32 = atomic float_add m1 i32[0u32] 1.0f32",
            "expected u32",
        ),
        (
            "%0 u32 = compare_exchange m1 u32[0u32] 1u32 1u64",
            "expected u32",
        ),
        ("check true msg1()", "takes 1 arguments"),
        ("print msg1(1u64)", "expected u32"),
        ("print msg2()", "no such message"),
    ];
    for (body, rule) in cases {
        check(&source(body), rule);
    }
}

#[test]
fn tables_that_break_a_rule_are_refused() {
    let many = format!("message @0 ({})", "u8 ".repeat(33));
    let cases = [
        (r#"memory "m" buffer p1 0"#, "overlaps"),
        (r#"memory "m" report memory "m" report"#, "overlaps"),
        (r#"memory "m" buffer p2 0"#, "is no buffer"),
        (r#"memory "m" buffer p0 1"#, "no column 1"),
        (r#"memory "m" buffer p9 0"#, "no such parameter"),
        (r#"memory "m" shared u8 1 per p0"#, "not shared memory"),
        (r#"memory "m" private bool 1"#, "as a u8"),
        ("message @9 ()", "no such span"),
        ("message @0 (u8) {0 choice ({1})}", "no argument 1"),
        ("message @0 (f32) {0 choice ()}", "cannot choose"),
        (&many, "the limit is 32"),
        (r#"param "p" value [u64 600]"#, "take 4848 bytes"),
        (r#"param "p" soa read [u8 400]"#, "the limit is 4096"),
        (
            r#"param "p" value [[[u8 4000000000] 4000000000] 9]"#,
            "at least",
        ),
    ];
    for (line, rule) in cases {
        check(&source("").replace("body", &format!("{line} body")), rule);
    }
    for block in [
        "0 1 1",
        "1025 1 1",
        "32 32 2",
        "4294967295 4294967295 4294967295",
    ] {
        check(&source("").replace("4 1 1", block), "1 to 1024 threads");
    }
}

#[test]
fn what_text_cannot_say_is_refused_too() {
    let refuses = |rule: &str, damage: &dyn Fn(&mut Kernel)| {
        let mut kernel = kernel("%0 u32 = len p0 block '0 { }").into_inner();
        damage(&mut kernel);
        let error = verify(kernel).expect_err(rule).to_string();
        assert!(error.contains(rule), "{error}");
    };
    refuses("value is defined twice", &|k| {
        k.body.push(k.body[0].clone())
    });
    refuses("label is defined twice", &|k| {
        k.body.push(k.body[1].clone())
    });
    refuses("no such label", &|k| {
        k.body[1].kind = StmtKind::Block(Label::new(1), Vec::new())
    });
    refuses("no such value", &|k| {
        if let StmtKind::Let(value, _) = &mut k.body[0].kind {
            *value = Value::new(1);
        }
    });
    refuses("more bits than a u8", &|k| {
        k.memories[Memory::new(4)].space = Space::Constant(Scalar::U8, [256].into());
    });
    refuses("nests more than 64", &|k| {
        let param = k.signature.params.values_mut().next().unwrap();
        (0..=MAX_TYPE_DEPTH).for_each(|_| param.ty = Type::Tuple(vec![param.ty.clone()]));
    });
    refuses("nests more than 256", &|k| {
        for _ in 0..=MAX_DEPTH {
            let kind = StmtKind::If(true.into(), std::mem::take(&mut k.body), Vec::new());
            let span = Span::new(0);
            k.body.push(Stmt { kind, span });
        }
    });
}

#[test]
fn widened_types_and_aliased_reads_are_accepted() {
    let body = "%0 i32 = load m0 i8[0u64]  store m1 u16[0u32] 1u32  print msg2(%0)";
    let tables = r#"memory "again" buffer p0 0  message @0 (i8) {0}  body"#;
    assert_eq!(
        parse(&source(body).replace("body", tables)).map(drop),
        Ok(())
    );
}
