//! That each rewrite happens, and that it declines where it must. `opt::tests` checks results.

use super::{next_tiles, tune};
use crate::ir::Input;
use crate::opt::optimize;
use crate::testing::fixture::kernel;
use crate::text::print;
use crate::verify::verify;

/// The body of a kernel once it is tuned, as one line. With `is_small`, every length has a ceiling.
fn tuned(body: &str, is_small: bool) -> String {
    let mut kernel = optimize(kernel(body)).checked.into_inner();
    if is_small {
        let lens = kernel.signature.params.ids().take(2).map(Input::Len);
        kernel.ceilings.extend(lens.map(|len| (len, 1 << 20)));
    }
    let text = print(&tune(verify(kernel).unwrap().into_inner()));
    let words: Vec<_> = text
        .split_once("body")
        .unwrap()
        .1
        .split_whitespace()
        .collect();
    words.join(" ")
}

/// A loop of `bound` iterations, in which `%1` is the induction variable. `%0` is the argument.
fn counted(hint: &str, bound: &str, body: &str) -> String {
    format!(
        "%0 u32 = arg p2 0  set $0 0u32
         loop '0 finite {hint} {{
           %1 u32 = get $0  %2 bool = ge %1 {bound}  if %2 {{ break '0 }}
           %3 u32 = add %1 1u32  set $0 %3
           {body}
         }}"
    )
}

const COPY: &str = "%4 u32 = load m0 u32[%1]  store m1 u32[%1] %4";

#[test]
fn loops_are_unrolled_as_far_as_their_trips_and_hints_allow() {
    for (hint, bound, loops, stores) in [
        ("", "4u32", 0, 4),
        ("", "256u32", 1, 16),
        ("unroll full", "256u32", 0, 256),
        ("unroll full", "1000000u32", 2, 17),
        ("unroll 1", "4u32", 1, 1),
        ("unroll 3", "%0", 2, 4),
        ("unroll 3", "9u32", 1, 3),
    ] {
        let text = tuned(&counted(hint, bound, COPY), false);
        let counts = [" loop ", " store "].map(|word| text.matches(word).count());
        assert_eq!(counts, [loops, stores], "{hint} {bound}: {text}");
    }
}

#[test]
fn an_array_that_only_counters_index_ends_in_registers() {
    let fill = |bound| counted("", bound, "store m3 u32[%1] %0");
    let read = "%4 u32 = load m3 u32[2u32]  store m1 u32[0u32] %4";
    let in_memory = |bound| tuned(&format!("{} {read}", fill(bound)), false).contains("load");
    assert!(!in_memory("4u32"));
    assert!(in_memory("%0"));
}

#[test]
fn a_loop_is_unrolled_up_to_the_constant_in_a_min_but_not_in_a_max() {
    for (op, is_unrolled) in [("min", true), ("max", false)] {
        let bound = format!("%0 u32 = arg p2 0  %1 u32 = {op} %0 4u32  set $0 0u32");
        let text = tuned(
            &format!(
                "{bound} loop '0 finite {{
                   %2 u32 = get $0  %3 bool = ge %2 %1  if %3 {{ break '0 }}
                   %4 u32 = add %2 1u32  set $0 %4  store m1 u32[%2] %0
                 }}"
            ),
            false,
        );
        assert_eq!(!text.contains(" loop "), is_unrolled, "{text}");
        if is_unrolled {
            assert_eq!(text.matches(" store ").count(), 4, "{text}");
            assert!(text.matches(" if ").count() >= 4, "{text}");
        }
    }
}

#[test]
fn arithmetic_that_is_the_same_on_every_trip_leaves_the_loop_unless_it_may_fault() {
    for (op, leaves) in [("mul %0 %0", true), ("div 7u32 %0", false)] {
        let body = format!("%4 u32 = {op}  store m1 u32[%1] %4");
        let text = tuned(&counted("unroll 1", "%0", &body), false);
        assert_eq!(text.find(&op[..4]) < text.find("loop"), leaves, "{text}");
    }
}

#[test]
fn an_index_is_narrowed_only_for_a_small_buffer() {
    let body = "%0 u32 = arg p2 0  %1 u64 = cast %0  %2 u64 = mul %1 %1  %3 u64 = add %2 %1
                store m1 u32[%3] %0";
    assert!(!tuned(body, true).contains("u64 = mul"));
    assert!(tuned(body, false).contains("u64 = mul"));
}

#[test]
fn a_neighbour_is_a_constant_away_unless_its_index_may_wrap() {
    let body = "%0 u32 = arg p2 0  %1 u32 = mul %0 %0  store m1 u32[%1] %0
                %2 u32 = sub %1 1u32  store m1 u32[%2] %0";
    let minus_one = format!("{}u64", u64::MAX);
    assert!(tuned(body, true).contains(&minus_one));
    assert!(!tuned(body, false).contains(&minus_one));
}

#[test]
fn checks_are_gathered_ahead_of_the_loads_that_they_do_not_need() {
    let pair = |second: &str| {
        let body = format!(
            "%0 u32 = arg p2 0  %1 u32 = len p0
             %2 bool = lt %0 %1  check %2 msg1(%0)  %3 u32 = load m0 u32[%0]
             %4 u32 = mul {second} 3u32
             %5 bool = lt %4 %1  check %5 msg1(%4)  %6 u32 = load m0 u32[%4]
             %7 u32 = add %3 %6  store m1 u32[0u32] %7"
        );
        let text = tuned(&body, false);
        text.rfind("check") < text.find("load")
    };
    assert!(pair("%0"));
    assert!(!pair("%3"));
}

#[test]
fn the_next_tile_is_loaded_early_unless_it_may_change_or_be_out_of_bounds() {
    let is_early = |load: &str| {
        let body = format!("{load}  store m2 u32[0u32] %4  barrier");
        let text = tuned(&counted("", "%0", &body), false);
        text.rfind("load") > text.find("barrier")
    };
    assert!(is_early("%4 u32 = load m0 u32[%1]"));
    assert!(!is_early("%4 u32 = load m1 u32[%1]"));
    assert!(!is_early(
        "%4 u32 = load m1 u32[0u32]  %5 bool = lt %1 %4  check %5 msg0()  %6 u32 = load m0 u32[%1]  store m2 u32[1u32] %6"
    ));
}

#[test]
fn wide_loads_of_the_next_tile_start_early_too() {
    let is_early = |from: &str| {
        let body = format!(
            "%4 u32 = shl %1 1u32  load_wide (%5 u32 %6 u32) {from} u32[%4]  store_wide m2 u32[0u32] (%5 %6)  barrier"
        );
        let text =
            print(&verify(next_tiles(kernel(&counted("", "%0", &body)).into_inner())).unwrap());
        text.rfind("load") > text.find("barrier")
    };
    assert!(is_early("m0"));
    assert!(!is_early("m1"));
}
