use super::divergent_barriers;
use crate::interp::Stop;
use crate::opt::optimize;
use crate::testing::fixture;
use crate::testing::fixture::{kernel, seeds, source, with_stray_barrier};
use crate::verify::parse;

#[test]
fn generated_barriers_are_accepted_before_and_after_optimizing() {
    for seed in 0..seeds() {
        let kernel = fixture::case(seed).kernel;
        assert_eq!(divergent_barriers(&kernel), [], "seed {seed}");
        assert_eq!(
            divergent_barriers(&optimize(kernel).checked),
            [],
            "seed {seed}"
        );
    }
}

/// In each body, `%0` is the thread's id, `%1` differs between threads and `%3` does not.
fn lines(body: &str) -> Vec<(u32, u32)> {
    let prologue =
        "%0 u32 = thread_id x  %1 bool = lt %0 2u32  %2 u32 = arg p2 0  %3 bool = lt %2 2u32";
    let kernel = kernel(&format!("{prologue} {body}"));
    let line = |span| kernel.spans[span].line;
    let found = divergent_barriers(&kernel).into_iter();
    found
        .map(|found| (line(found.barrier), line(found.cause)))
        .collect()
}

/// Waits if `$0` is zero.
const ON_LOCAL: &str = "%4 u32 = get $0  %5 bool = eq %4 0u32  if %5 { barrier }";

/// Waits if `%4` is zero.
const ON_VALUE: &str = "%5 bool = eq %4 0u32  if %5 { barrier }";

#[test]
fn uniform_barriers_are_accepted() {
    let bodies = [
        "if %3 { barrier }",
        "if %1 { set $0 1u32 }  barrier",
        "if %3 { return }  barrier",
        "check %1 msg0()  barrier",
        "if %1 { check false msg0()  return }  barrier",
        "block '0 { if %1 { break '0 }  store m1 u32[%0] %0 }  barrier",
        "loop '0 { if %1 { break '0 } }  barrier",
        "barrier  if %1 { return }",
        "if %3 { if %1 { return }  store m1 u32[%0] %0  return }  barrier",
        "loop '0 { block '1 { barrier  if %1 { break '1 } }  if %3 { break '0 } }",
        &format!("loop '0 {{ {ON_LOCAL}  if %3 {{ break '0 }} }}  set $0 %0"),
        &format!("set $0 %0  set $0 %2  {ON_LOCAL}"),
        &format!("loop '0 {{ set $0 %2  {ON_LOCAL}  set $0 %0 }}"),
        &format!("if %3 {{ set $0 %0  return }}  {ON_LOCAL}"),
        &format!("if %3 {{ set $0 %0 }} else {{ {ON_LOCAL} }}"),
        &format!("%4 u32 = thread_id y  {ON_VALUE}"),
        &format!("%4 u32 = block_id x  {ON_VALUE}"),
        &format!("%4 u32 = load m0 u32[%2]  {ON_VALUE}"),
        &format!("%4 u32 = load m4 u32[%2]  {ON_VALUE}"),
        &format!("store m3 u32[%2] %2  %4 u32 = load m3 u32[%2]  {ON_VALUE}"),
        &format!(
            "store m3 u32[0u32] %2  store m3 u32[1u32] %0  %4 u32 = load m3 u32[0u64]  {ON_VALUE}"
        ),
    ];
    for body in bodies {
        assert_eq!(lines(body), [], "{body}");
    }
}

#[test]
fn divergent_barriers_are_refused() {
    let bodies = [
        "if %1 { } else { barrier }",
        "if %1 { if %3 { barrier } }",
        "if %1 { return }  barrier",
        "block '0 { if %3 { if %1 { break '0 } }  barrier }",
        "block '0 { block '1 { if %1 { break '0 } }  barrier }",
        "block '0 { if %1 { break '0 }  return }  barrier",
        "loop '0 { barrier  if %1 { break '0 } }",
        "loop '0 { barrier  if %1 { return } }",
        "loop '0 { if %3 { return }  if %1 { break '0 } }  barrier",
        "loop '0 { barrier  block '1 { if %1 { break '1 }  if %3 { break '0 } } }",
        &format!("if %1 {{ set $0 1u32 }}  {ON_LOCAL}"),
        &format!("block '0 {{ if %1 {{ break '0 }}  set $0 1u32 }}  {ON_LOCAL}"),
        &format!("block '0 {{ set $0 %0  if %3 {{ break '0 }}  set $0 1u32 }}  {ON_LOCAL}"),
        &format!("loop '0 {{ {ON_LOCAL}  set $0 %0 }}"),
        &format!("loop '0 {{ loop '1 {{ {ON_LOCAL}  if %3 {{ break '1 }} }}  set $0 %0 }}"),
        &format!(
            "loop '0 {{ %6 u32 = get $0  %7 u32 = add %6 1u32  set $0 %7  if %1 {{ break '0 }} }}  {ON_LOCAL}"
        ),
        &format!("%4 u32 = load m0 u32[%0]  {ON_VALUE}"),
        &format!("%4 u32 = load m1 u32[0u32]  {ON_VALUE}"),
        &format!("%4 u32 = load m2 u32[0u32]  {ON_VALUE}"),
        &format!("%4 u32 = atomic add m1 u32[0u32] 1u32  {ON_VALUE}"),
        &format!("store m3 u32[%0] 1u32  %4 u32 = load m3 u32[0u32]  {ON_VALUE}"),
        &format!("if %1 {{ store m3 u32[0u32] 1u32 }}  %4 u32 = load m3 u32[0u32]  {ON_VALUE}"),
    ];
    for body in bodies {
        assert_eq!(lines(body), [(1, 1)], "{body}");
    }
}

#[test]
fn the_cause_is_the_if_that_differs() {
    let body = "@1 if %1 { @0 return }  if %3 { @2 barrier }  @3 barrier";
    assert_eq!(lines(body), [(3, 2), (4, 2)]);
    let through_a_local = "@1 if %1 { set $2 true }  %4 bool = get $2  @2 if %4 { @3 barrier }";
    assert_eq!(lines(through_a_local), [(4, 3)]);
}

#[test]
fn a_block_of_one_thread_cannot_diverge() {
    let text = source(&format!("%4 u32 = load m1 u32[0u32]  {ON_VALUE}"));
    let text = text
        .replace("4 1 1", "1 1 1")
        .replace("%4", "%0")
        .replace("%5", "%1");
    assert_eq!(divergent_barriers(&parse(&text).unwrap()), []);
}

#[test]
fn a_barrier_put_anywhere_is_refused_or_is_reached_together() {
    let (mut accepted, mut refused) = (0, 0);
    for seed in 0..seeds() {
        let mut case = fixture::case(seed);
        case.kernel = with_stray_barrier(case.kernel, seed);
        case.launch.strict_barriers = true;
        if divergent_barriers(&case.kernel).is_empty() {
            accepted += 1;
            let outcome = case.expected().1;
            assert!(
                matches!(outcome, Ok(_) | Err(Stop::Fault { .. })),
                "seed {seed}"
            );
        } else {
            refused += 1;
        }
    }
    assert!(
        accepted > seeds() / 10 && refused > seeds() / 10,
        "{accepted} and {refused}"
    );
}

#[test]
fn each_value_is_uniform_in_the_groups_that_agree_on_it() {
    let (by_none, by_subgroup, by_block) = (2, 1, 0);
    for (op, refusals) in [
        ("u32 = subgroup lane", by_none),
        ("u32 = shuffle index %0 0u32", by_none),
        ("u32 = subgroup id", by_subgroup),
        ("u32 = subgroup threads", by_subgroup),
        ("bool = vote all %1", by_subgroup),
        ("u64 = vote ballot %1", by_subgroup),
        ("u32 = uniform subgroup %0", by_subgroup),
        ("u32 = subgroup size", by_block),
        ("u32 = subgroup count", by_block),
        ("u32 = uniform block %0", by_block),
    ] {
        let body = format!(
            "%6 {op}  %4 u32 = cast %6  %5 bool = eq %4 0u32
            if %5 {{ @1 barrier  @2 %7 bool = vote any %1 }}"
        );
        assert_eq!(lines(&body), [(2, 1), (3, 1)][..refusals], "{op}");
    }
}

#[test]
fn a_subgroup_operation_needs_its_whole_subgroup() {
    for body in [
        "if %1 { %4 u32 = shuffle xor %0 1u32 }",
        "if %1 { return }  %4 bool = vote any %3",
        "loop '0 { %4 u32 = uniform subgroup %2  if %1 { break '0 } }",
    ] {
        assert_eq!(lines(body), [(1, 1)], "{body}");
    }
    let until_all = "loop '0 { %4 bool = vote all %1  if %4 { break '0 } }  barrier";
    assert_eq!(lines(until_all), []);
}

#[test]
fn a_row_is_uniform_in_a_subgroup_only_if_none_can_span_two() {
    for (shape, refusals) in [("64 2 1", 0), ("32 2 1", 1)] {
        let text =
            source("%0 u32 = thread_id y  %1 bool = eq %0 0u32  if %1 { %2 bool = vote any %1 }");
        let kernel = parse(&text.replace("4 1 1", shape)).unwrap();
        assert_eq!(divergent_barriers(&kernel).len(), refusals, "{shape}");
    }
}
