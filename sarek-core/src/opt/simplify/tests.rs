use crate::interp;
use crate::opt::{optimize, simplify};
use crate::target::FaultMode;
use crate::testing::fixture::{kernel, launch, output};
use crate::text::print;
use crate::transform::{lower_faults, run};
use crate::verify::{MAX_DEPTH, parse};

/// Simplifies a body, and compares the result with `expected` but for white space.
#[track_caller]
fn check(body: &str, expected: &str) {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let text = print(&run("simplify", kernel(body), simplify));
    let (_, actual) = text.split_once("body").unwrap();
    assert_eq!(words(actual), words(&format!("{{ {expected} }}")));
}

#[track_caller]
fn stays(body: &str) {
    check(body, body);
}

/// A body that applies `ops` to `%0`, a `ty`, and stores `result`.
fn on(ty: &str, ops: &str, result: &str) -> String {
    format!("%0 {ty} = load m1 {ty}[0u32]  {ops}  store m1 {ty}[1u32] {result}")
}

/// A body in which `%2` says whether `%0`, the thread's id, is less than `%1`.
fn guarded(rest: &str) -> String {
    format!("%0 u32 = thread_id x  %1 u32 = len p0  %2 bool = lt %0 %1  {rest}")
}

#[test]
fn two_shifts_one_way_merge_unless_they_leave_no_bit() {
    let shifts = |ops: &str| on("u32", ops, "%2");
    check(
        &shifts("%1 u32 = shr %0 3u32  %2 u32 = shr %1 4u32"),
        &on("u32", "%1 u32 = shr %0 7u32", "%1"),
    );
    stays(&shifts("%1 u32 = shl %0 16u32  %2 u32 = shl %1 16u32"));
    stays(&shifts("%1 u32 = shl %0 3u32  %2 u32 = shr %1 4u32"));
}

#[test]
fn exact_identities_apply() {
    let ints = [
        "add %0 0i32",
        "mul 1i32 %0",
        "div %0 1i32",
        "and %0 -1i32",
        "shl %0 32u32",
        "or %0 %0",
        "cast %0",
    ];
    let floats = [
        "mul %0 1.0f32",
        "add -0.0f32 %0",
        "sub %0 0.0f32",
        "div %0 1.0f32",
    ];
    for (ty, ops) in [("i32", &ints[..]), ("f32", &floats)] {
        for op in ops {
            check(&on(ty, &format!("%1 {ty} = {op}"), "%1"), &on(ty, "", "%0"));
        }
    }
    for op in [
        "mul %0 0u32",
        "sub %0 %0",
        "rem %0 1u32",
        "thread_id y",
        "sub 3u32 3u32",
    ] {
        check(
            &on("u32", &format!("%1 u32 = {op}"), "%1"),
            "store m1 u32[1u32] 0u32",
        );
    }
    check(
        &on("u32", "%1 u32 = add 2u32 %0  %2 u32 = add %1 3u32", "%2"),
        &on("u32", "%1 u32 = add %0 5u32", "%1"),
    );
    check(
        &on("u32", "%1 u64 = cast %0  %2 u32 = cast %1", "%2"),
        &on("u32", "", "%0"),
    );
    check(
        &on("u32", "%1 u32 = load m4 u32[2u32]", "%1"),
        "store m1 u32[1u32] 30u32",
    );
}

#[test]
fn inexact_identities_do_not() {
    for op in [
        "add %0 0.0f32",
        "mul %0 0.0f32",
        "sub %0 %0",
        "sub 0.0f32 %0",
        "div 1.0f32 %0",
    ] {
        stays(&on("f32", &format!("%1 f32 = {op}"), "%1"));
    }
    stays(&on(
        "f32",
        "%1 f32 = add %0 1.0f32  %2 f32 = add %1 1.0f32",
        "%2",
    ));
    stays(&on("u32", "%1 u8 = cast %0  %2 u32 = cast %1", "%2"));
    stays(&on("u32", "%1 f32 = cast %0  %2 u32 = cast %1", "%2"));
    stays(&on("f32", "%1 bool = eq %0 %0  check %1 msg0()", "%0"));
    stays(&on(
        "f32",
        "%1 bool = lt %0 1.0f32  %2 bool = not %1  check %2 msg0()",
        "%0",
    ));
    stays("%0 u32 = div 1u32 0u32  %1 u32 = load m4 u32[3u32]  store m1 u32[%0] %1");
}

#[test]
fn repeated_work_merges_unless_memory_may_change() {
    check(
        "%0 u32 = len p0  %1 u32 = load m0 u32[%0]  barrier  %2 u32 = len p0  %3 u32 = load m0 u32[%2]
        %4 u32 = mul %0 %1  %5 u32 = mul %3 %2  store m1 u32[%4] %5",
        "%0 u32 = len p0  %1 u32 = load m0 u32[%0]  barrier  %2 u32 = mul %0 %1  store m1 u32[%2] %2",
    );
    stays("%0 u32 = load m2 u32[0u32]  barrier  %1 u32 = load m2 u32[0u32]  store m1 u32[%0] %1");
    stays(&guarded(
        "if %2 { %3 u32 = len p1  print msg1(%3) }  %4 u32 = len p1  print msg1(%4)",
    ));
}

#[test]
fn checks_go_when_they_are_established() {
    let again = "%4 bool = gt %1 %0  check %4 msg0()  barrier";
    let not = "%3 bool = ge %0 %1";
    check(
        &guarded(&format!("{not}  if %2 {{ {again} }}")),
        &guarded("if %2 { barrier }"),
    );
    check(
        &guarded(&format!("{not}  check %2 msg0()  {again}")),
        &guarded("check %2 msg0()  barrier"),
    );
    check(
        &guarded(&format!("{not}  if %3 {{ return }}  {again}")),
        "%0 u32 = thread_id x  %1 u32 = len p0  %2 bool = ge %0 %1  if %2 { return }  barrier",
    );
    check(
        &guarded(
            "if %2 { %3 bool = ne %1 7u32  set $2 %3 } else { set $2 false }
            %4 bool = get $2  if %4 { check %2 msg0()  barrier }",
        ),
        &guarded("%3 bool = ne %1 7u32  %4 bool \"flag\" = and %2 %3  if %4 { barrier }"),
    );
    check(
        &guarded("if %2 { } else { check false msg1(%0) }"),
        &guarded("check %2 msg1(%0)"),
    );
    check(
        "check true msg0()  check false msg0()  barrier",
        "check false msg0()",
    );
}

#[test]
fn checks_stay_when_they_are_not() {
    stays(&guarded("if %2 { barrier }  check %2 msg0()"));
    stays(&guarded(
        "block '0 { if %2 { break '0 }  barrier  %3 bool = eq %1 1u32  if %3 { break '0 }
        barrier }  check %2 msg0()",
    ));
    stays(&guarded(
        "%3 bool = eq %1 1u32  %4 bool = or %2 %3  check %4 msg0()  check %2 msg0()",
    ));
    stays(&on(
        "f32",
        "%1 bool = lt %0 1.0f32  if %1 { return }  %2 bool = ge %0 1.0f32  check %2 msg0()",
        "%0",
    ));
}

#[test]
fn locals_become_values_and_lend_their_names() {
    check(
        "%0 u32 = len p0  block '0 { if true { set $0 %0  break '0 }  set $0 1u32 }
        %1 u32 = get $0  %2 u32 = get $1  store m1 u32[%2] %1",
        "%0 u32 \"a\" = len p0  store m1 u32[0u32] %0",
    );
    check(
        "%0 u32 = len p0  %1 u32 \"count\" = add %0 0u32  print msg1(%1)",
        "%0 u32 \"count\" = len p0  print msg1(%0)",
    );
    check(
        &guarded("if %2 { set $0 %0 } else { set $0 %1 }  %3 u32 = get $0  print msg1(%3)"),
        &guarded("%3 u32 \"a\" = select %2 %0 %1  print msg1(%3)"),
    );
}

#[test]
fn locals_stay_where_paths_meet() {
    stays("loop '0 { %0 u32 = get $0  print msg1(%0)  set $0 1u32 }");
    for unsafe_op in ["load m0 u32[%0]", "div 9u32 %1"] {
        stays(&guarded(&format!(
            "if %2 {{ %3 u32 = {unsafe_op}  set $0 %3 }}  %4 u32 = get $0  print msg1(%4)"
        )));
    }
}

#[test]
fn needless_control_flow_goes() {
    check(
        "block '0 { block '1 { barrier  break '0 } }  if false { barrier }  return",
        "barrier",
    );
    check("loop '0 { barrier  break '0 }", "barrier");
    check(
        &guarded("block '0 { if %2 { barrier  break '0 }  print msg0()  break '0 }  barrier"),
        &guarded("if %2 { barrier } else { print msg0() }  barrier"),
    );
    check(
        &guarded("loop '0 { if %2 { barrier } else { break '0 } }"),
        "%0 u32 = thread_id x  %1 u32 = len p0  loop '0 { %2 bool = ge %0 %1  if %2 { break '0 }  barrier }",
    );
}

#[test]
fn dead_code_goes_and_effects_stay() {
    let counts = "%0 u32 = get $0  %1 bool = eq %0 9u32  if %1 { break '0 }  %2 u32 = add %0 2u32  set $0 %2";
    check(&format!("loop '0 finite {{ {counts} }}"), "");
    check(
        "loop '0 { %0 u32 = get $0  %1 u32 = add %0 1u32  set $0 %1  barrier }",
        "loop '0 { barrier }",
    );
    check(
        &guarded("%3 u32 = load m1 u32[%0]  if %2 { store m3 u32[%0] %3 }"),
        "",
    );
    stays(&format!("loop '0 {{ {counts} }}"));
    stays("%0 u32 = atomic add m1 u32[0u32] 1u32");
}

#[test]
fn private_arrays_become_locals_unless_an_index_varies() {
    check(
        "%0 u32 = len p0  set $0 2u32  %1 u32 = get $0  store m3 u32[%1] %0  store m3 u32[1u32] 5u32
        %2 u32 = load m3 u32[2u64]  print msg1(%2)",
        "%0 u32 \"array_2\" = len p0  print msg1(%0)",
    );
    stays("%0 u32 = len p0  store m3 u32[%0] %0  %1 u32 = load m3 u32[2u32]  print msg1(%1)");
}

#[test]
fn private_atomics_become_plain_accesses() {
    let original = kernel(
        "%0 u32 = thread_id x  atomic_store m3 u32[%0] 0u32  %1 f32 = atomic float_add m3 u32[%0] 1.5f32
        %2 u32 = compare_exchange m3 u32[%0] 0x3fc00000u32 %0  %3 u32 = atomic add m3 u32[%0] 10u32
        %4 u32 = atomic swap m3 u32[%0] 0u32  %5 u32 = atomic_load m0 u32[0u32]  %6 u32 = add %4 %5
        store m1 u32[%0] %6",
    );
    let optimized = optimize(original.clone()).checked;
    assert!(!print(&optimized).contains("atomic") && !print(&optimized).contains("exchange"));
    for kernel in [original, optimized] {
        let mut launch = launch(&[100], 0);
        interp::run(&kernel, &mut launch).unwrap();
        assert_eq!(output(&launch), [110, 111, 112, 113]);
    }
}

#[test]
fn only_optimize_renumbers_memories_and_messages() {
    let original = kernel("@3 %0 u32 = load m2 u32[0u32]  print msg1(%0)");
    let simplified = simplify(original.clone().into_inner());
    assert_eq!(
        (&simplified.memories, &simplified.messages),
        (&original.memories, &original.messages)
    );
    let optimized = print(&optimize(original).checked);
    let expected = r#"memory "tile" shared u32 4
spans "k.rs" 4 2
message @1 (u32) "bad " {0}
body {
  %0 u32 = load m0 u32[0u32]
  print msg0(%0)
}
"#;
    assert_eq!(optimized.split_once("value u32\n").unwrap().1, expected);
}

#[test]
fn the_deepest_kernel_fits_a_small_stack() {
    let level = |n| {
        format!(
            "%{n} bool = eq %0 {n}u32  if %{n} {{ return }}  loop '{} {{ barrier ",
            n - 1
        )
    };
    let levels: String = (1..MAX_DEPTH).map(level).collect();
    let closing = "}".repeat(MAX_DEPTH - 1);
    let body = format!(
        "%0 u32 = len p0  {levels}  %256 bool = lt %0 9u32  if %256 {{ break '0 }}
        %257 bool = eq %0 999u32  check %257 msg0() {closing}"
    );
    let deepest = parse(&print(&optimize(kernel(&body)).checked)).unwrap();
    let lowered = run("faults", deepest, |k| {
        lower_faults(k, 1, FaultMode::ReachBarriers)
    });
    let lowered = run("simplify", lowered, simplify);
    assert_eq!(interp::run(&lowered, &mut launch(&[], 0)), Ok(Vec::new()));
}

/// Whether simplifying leaves this word in a body that starts with a byte, `%1`, and a length,
/// `%2`.
fn keeps(word: &str, rest: &str) -> bool {
    let start = "%0 u32 = load m1 u32[0u32]  %1 u32 = and %0 255u32  %2 u32 = len p0";
    let text = print(&run(
        "simplify",
        kernel(&format!("{start}  {rest}")),
        simplify,
    ));
    text.split_once("body")
        .unwrap()
        .1
        .split_whitespace()
        .any(|found| found == word)
}

#[test]
fn a_range_settles_a_check_only_if_all_of_it_passes() {
    let scaled =
        |bound: u32| format!("%3 u32 = mul %1 4u32  %4 bool = lt %3 {bound}u32  check %4 msg0()");
    assert!(!keeps("check", &scaled(1021)));
    assert!(keeps("check", &scaled(1020)));
    // One less than a byte may wrap, unless the byte is known not to be zero.
    let before = "%4 u32 = sub %1 1u32  %5 bool = lt %4 255u32  check %5 msg0()";
    assert!(keeps("check", &format!("%3 bool = ne %1 0u32  {before}")));
    assert!(!keeps(
        "check",
        &format!("%3 bool = ne %1 0u32  if %3 {{ {before} }}")
    ));
}

#[test]
fn a_condition_narrows_a_range_only_where_it_holds() {
    let check = "%4 bool = lt %2 255u32  check %4 msg0()";
    assert!(!keeps(
        "check",
        &format!("%3 bool = lt %2 %1  if %3 {{ {check} }}")
    ));
    assert!(keeps(
        "check",
        &format!("%3 bool = le %2 %1  if %3 {{ {check} }}")
    ));
    assert!(keeps(
        "check",
        &format!("%3 bool = lt %2 %1  if %3 {{ barrier }}  {check}")
    ));
}

#[test]
fn division_gets_cheaper_where_the_range_allows() {
    let stored = |ops: &str, result: &str| format!("{ops}  store m1 u32[1u32] {result}");
    assert!(!keeps("div", &stored("%3 u32 = div %2 8u32", "%3")));
    assert!(!keeps("rem", &stored("%3 u32 = rem %1 300u32", "%3")));
    let signed = |of: &str| format!("%3 i32 = cast {of}  %4 i32 = div %3 8i32  %5 u32 = cast %4");
    assert!(!keeps("div", &stored(&signed("%1"), "%5")));
    assert!(keeps("div", &stored(&signed("%2"), "%5")));
    let wide = |addend: u64| {
        format!(
            "%3 u64 = cast %2  %4 u64 = add %3 {addend}u64  %5 u64 = div %4 7u64  %6 u32 = cast %5"
        )
    };
    assert!(!keeps("u64", &stored(&wide(0), "%6")));
    assert!(keeps("u64", &stored(&wide(1), "%6")));
}

#[test]
fn a_load_repeats_the_last_access_unless_something_may_have_changed_it() {
    let around = |between: &str| format!("%0 u32 = arg p2 0  store m1 u32[%0] %0  {between}");
    let reload = "%1 u32 = load m1 u32[%0]  store m2 u32[0u32] %1";
    let other = "store m2 u32[1u32] %0";
    check(
        &around(&format!("{other} {reload}")),
        &around(&format!("{other} store m2 u32[0u32] %0")),
    );
    for between in ["store m1 u32[0u32] 1u32", "barrier"] {
        stays(&around(&format!("{between} {reload}")));
    }
}

/// A load of the next iteration may start ahead of the check, with only the `min` to keep it in bounds.
#[test]
fn a_check_in_a_loop_does_not_fold_a_clamp() {
    let clamped = "%0 u32 = atomic_load m1 u32[0u32]  %1 bool = lt %0 8u32  check %1 msg1(%0)
        %2 u32 = min %0 7u32  store m1 u32[1u32] %2";
    let has_clamp = |body: &str| print(&run("simplify", kernel(body), simplify)).contains("= min");
    assert!(!has_clamp(clamped));
    assert!(has_clamp(&format!("loop '0 {{ {clamped} }}")));
}

/// The same holds of an exit or a reset that keeps the next iteration's load in bounds.
#[test]
fn what_follows_a_certain_fault_in_a_loop_stays_unless_it_is_pruned() {
    for arms in [
        "{ check false msg0()  break '0 }",
        "{ check false msg0()  set $0 0u32 }",
        "{ check false msg0() } else { set $0 %2 }",
    ] {
        let body = format!(
            "loop '0 {{ %0 u32 = get $0  %1 u32 = load m0 u32[%0]  %2 u32 = add %0 %1
               store m1 u32[0u32] %2  set $0 %1  %3 bool = gt %2 7u32  if %3 {arms} }}"
        );
        let branches = |pass| print(&run("simplify", kernel(&body), pass)).contains(" if ");
        assert!(branches(simplify as fn(_) -> _), "{arms}");
        assert!(!branches(super::simplify_and_prune), "{arms}");
    }
}
