use super::merge;
use crate::ids::Id;
use crate::interp::{self, Arg};
use crate::ir::{ParamId, Type, walk};
use crate::layout::size_of;
use crate::pipeline;
use crate::target::{Addressing, Target};
use crate::testing::fixture::{self, seeds};
use crate::testing::kernels::parse;
use crate::testing::neighbours;
use crate::text::{self, headline};
use crate::transform::run;
use crate::verify::{self, Verified, verify};

fn wide_accesses(kernel: &Verified) -> usize {
    let mut count = 0;
    walk(&kernel.body, &mut |stmt| {
        count += usize::from(stmt.kind.width().is_some())
    });
    count
}

#[test]
fn merging_keeps_what_generated_kernels_do_in_views_at_any_element() {
    let (mut merged, mut split) = (0, 0);
    let loops = |kernel: &Verified| text::print(kernel).matches("loop '").count();
    for seed in 0..seeds() {
        let mut case = neighbours(seed);
        if seed % 3 == 0 {
            let mut kernel = case.kernel.into_inner();
            for (param, arg) in kernel
                .signature
                .params
                .values_mut()
                .zip(&mut case.launch.args)
                .take(2)
            {
                param.ty = Type::Array(Box::new(param.ty.clone()), 4);
                *arg = Arg::buffer(
                    (arg.bytes().len() as u64 / size_of(&param.ty)) as u32,
                    arg.bytes().into(),
                );
            }
            case.kernel = verify(kernel).unwrap();
        }
        let (expected, _) = case.expected();
        let size = size_of(&case.kernel.signature.params[ParamId::new(0)].ty) as u32;
        let before = loops(&case.kernel);
        case.kernel = pipeline::lower(&case.kernel, &Target::HOPPER).kernel;
        assert_eq!(
            verify::parse(&text::print(&case.kernel)).as_ref(),
            Ok(&case.kernel)
        );
        split += u64::from(loops(&case.kernel) > before);
        merged += wide_accesses(&case.kernel);
        for skipped in [0, 1, 2] {
            case.launch.view_offsets = vec![skipped * size, (skipped + seed as u32 % 2) * size];
            assert!(
                case.expected() == (expected.clone(), Ok(Vec::new())),
                "seed {seed}"
            );
        }
    }
    assert!(merged as u64 > 10 * seeds(), "{merged} wide accesses");
    assert!(split > seeds() / 20, "{split} kernels have a split loop");
}

/// The accesses, tests and barriers that are left of some statements. `%1` is a multiple of 4, and
/// each `{n}` in them is an index `n` more than that.
fn merged(element: &str, body: &str) -> String {
    let (mut body, mut indices) = (body.to_owned(), String::new());
    for offset in 0..8 {
        indices += &format!("%{} u64 = add %2 {offset}u64  ", offset + 3);
        body = body.replace(&format!("{{{offset}}}"), &format!("%{}", offset + 3));
    }
    let (mut stmts, mut values) = (String::new(), 11..);
    for stmt in body.split(';').map(str::trim) {
        stmts += &match stmt.strip_prefix("load ") {
            Some(at) => {
                let value = values.next().unwrap();
                format!("%{value} u32 = load {at}  set $0 %{value}  ")
            }
            None => format!("{stmt}  "),
        };
    }
    let kernel = parse(&format!(
        r#"kernel "k" block 8 1 1  param "x" slice read {element}  param "y" slice write {element}
        memory "x" buffer p0 0  memory "y" buffer p1 0  memory "tile" shared u32 64  local u32
        spans "k.rs" 1  body {{ %0 u32 = thread_id x  %1 u32 = mul %0 4u32  %2 u64 = cast %1  {indices} {stmts} }}"#
    ));
    let kernel = run("merge", kernel, |kernel| {
        merge(kernel, Addressing::Pointers)
    });
    let mut words = Vec::new();
    walk(&kernel.body, &mut |stmt| {
        let line = headline(&kernel, &stmt.kind);
        let word = ["load", "store", "if", "barrier"]
            .into_iter()
            .find(|word| line.contains(word));
        let width = stmt
            .kind
            .width()
            .map_or(String::new(), |width| format!("x{width}"));
        words.extend(word.map(|word| format!("{word}{width}")));
    });
    words.join(" ")
}

fn loads(memory: &str, offsets: &[u32]) -> String {
    offsets
        .iter()
        .map(|offset| format!("load {memory}[{{{offset}}}];"))
        .collect()
}

fn stores(memory: &str, offsets: &[u32]) -> String {
    offsets
        .iter()
        .map(|offset| format!("store {memory}[{{{offset}}}] %0;"))
        .collect()
}

#[test]
fn stores_merge_across_a_rolled_loop_that_is_sure_to_end() {
    let around = |hints: &str| {
        let [first, second] = [0, 1].map(|at| stores("m1 u32", &[at]));
        let body = format!("{first} loop '0 {hints} {{ break '0 }}; {second}");
        merged("[u32 4]", &body)
    };
    assert_eq!(around("finite unroll 1"), "storex2");
    assert_eq!(around("unroll 1"), "store store");
}

#[test]
fn aligned_neighbours_merge_without_a_test() {
    let quads = |body: &str| merged("[u32 4]", body);
    assert_eq!(
        quads(&loads("m0 u32", &[3, 1, 0, 2, 4, 5])),
        "loadx4 loadx2"
    );
    assert_eq!(quads(&loads("m0 u32", &[0, 1, 2])), "loadx4");
    assert_eq!(quads(&stores("m1 u32", &[0, 1, 2])), "storex2 store");
    assert_eq!(merged("[u8 4]", &stores("m1 u8", &[0, 1, 2, 3])), "storex1");
    assert_eq!(merged("u32", &loads("m2 u32", &[4, 5, 6, 7])), "loadx4");
    let in_place = [0, 1, 2, 3].map(|at| loads("m1 u32", &[at]) + &stores("m1 u32", &[at]));
    assert_eq!(quads(&in_place.concat()), "loadx4 storex4");
}

#[test]
fn a_view_of_scalars_is_tested_once_and_never_read_past_what_was_asked() {
    let all = merged("u32", &loads("m0 u32", &[0, 1, 2, 3, 4, 5, 6, 7]));
    assert_eq!(all, format!("if loadx4 loadx4{}", " load".repeat(8)));
    assert_eq!(
        merged("u32", &loads("m0 u32", &[0, 1, 2])),
        "load load load"
    );
}

#[test]
fn nothing_moves_across_what_it_may_depend_on() {
    let quads = |body: &str| merged("[u32 4]", body);
    assert_eq!(quads(&loads("m0 u32", &[1, 2])), "load load");
    for (between, left) in [
        ("barrier", "barrier"),
        ("if true { return }", "if"),
        ("store m1 u32[%0] %0", "store"),
        ("store m1 u32[{1}] %0", "store"),
    ] {
        let body = format!("load m1 u32[{{0}}]; {between}; load m1 u32[{{1}}]");
        assert_eq!(quads(&body), format!("load {left} load"));
    }
    let read_back = "store m1 u32[{0}] %0; load m1 u32[{0}]; store m1 u32[{1}] %0";
    assert_eq!(quads(read_back), "store load store");
}

#[test]
fn a_gap_between_stores_is_filled_only_if_nothing_writes_that_word_of_any_element() {
    let update = loads("m1 u32", &[0, 1, 2]) + &stores("m1 u32", &[0, 1, 2]);
    assert_eq!(merged("[u32 4]", &update), "loadx4 storex4");
    for other in ["{7}", "%0"] {
        let body = format!("{update} barrier; store m1 u32[{other}] %0");
        assert_eq!(
            merged("[u32 4]", &body),
            "loadx4 storex2 store barrier store"
        );
    }
    assert!(!merged("u32", &update).contains('x'));
}

#[test]
fn a_counter_is_aligned_until_something_may_step_it_by_less() {
    let counted = |before: &str, inside: &str, after: &str| {
        let kernel = parse(&format!(
            r#"kernel "k" block 8 1 1  param "x" slice read [u32 2]  param "n" value u32
            memory "x" buffer p0 0  local u32  local u32  spans "k.rs" 1
            body {{ %0 u32 = arg p1 0  %1 bool = eq %0 0u32  loop '0 {{ {before} loop '1 {{
                %2 u32 = get $0  %3 u32 = add %2 1u32  %4 u32 = load m0 u32[%2]  %5 u32 = load m0 u32[%3]
                %6 u32 = add %2 2u32  set $0 %6  set $1 %4  set $1 %5  if %1 {{ break '1 }}  {inside}
            }} {after} }} }}"#
        ));
        wide_accesses(&run("merge", kernel, |kernel| {
            merge(kernel, Addressing::Pointers)
        }))
    };
    assert_eq!(counted("", "", ""), 1);
    assert_eq!(counted("set $0 4u32", "", "set $0 1u32"), 1);
    assert_eq!(counted("", "", "set $0 1u32"), 0);
    assert_eq!(counted("set $0 4u32", "if %1 { set $0 1u32 }", ""), 0);
    assert_eq!(counted("set $0 1u32  if %1 { set $0 4u32 }", "", ""), 0);
    assert_eq!(
        counted(
            "block '2 { set $0 1u32  if %1 { break '2 }  set $0 4u32 }",
            "",
            ""
        ),
        0
    );
}

#[test]
fn a_loop_has_no_scalar_loads_until_a_run_is_misaligned() {
    let sum = |first: &str| {
        // Each iteration adds up four words, and moves on by 4 and the argument.
        fixture::kernel(&format!(
            "%0 u32 = arg p2 0  %1 u32 = thread_id x  loop '0 {{
                %2 u32 = get $0  %3 bool = ge %2 40u32  if %3 {{ break '0 }}  {first}
                %4 u32 = add %2 1u32  %5 u32 = add %2 2u32  %6 u32 = add %2 3u32
                %7 u32 = load m0 u32[%2]  %8 u32 = load m0 u32[%4]  %9 u32 = load m0 u32[%5]
                %10 u32 = load m0 u32[%6]  %11 u32 = mul %7 %8  %12 u32 = mul %9 %10  %13 u32 = add %11 %12
                %14 u32 = atomic add m1 u32[%1] %13  %15 u32 = add %2 %0  %16 u32 = add %15 4u32  set $0 %16
            }}"
        ))
    };
    for (first, loops) in [
        ("", 2),
        ("%17 u32 = atomic add m1 u32[%1] 1u32", 1),
        ("%17 bool = vote any %3  set $2 %17", 1),
    ] {
        let source = sum(first);
        let merged = run("merge", source.clone(), |kernel| {
            merge(kernel, Addressing::Pointers)
        });
        assert_eq!(
            text::print(&merged).matches("loop '").count(),
            loops,
            "{first}"
        );
        assert_eq!(wide_accesses(&merged), 1);
        for (gap, view) in [(0, 0), (0, 4), (4, 0), (1, 0), (2, 0)] {
            let [expected, got] = [&source, &merged].map(|kernel| {
                let mut launch = fixture::launch(&Vec::from_iter(1..50), gap);
                launch.view_offsets = vec![view];
                interp::run(kernel, &mut launch).unwrap();
                fixture::output(&launch)
            });
            assert_eq!(got, expected, "a gap of {gap} in a view at {view}");
        }
    }
}
