use super::{Positions, claims};
use crate::ids::Id;
use crate::verify;

/// `%10` is the position along x, `%12` is `n` and `%6` is `x < n`. In a `plane`, `%11` is the
/// position along y and `%14` is `y * n + x`.
fn claim(plane: bool, body: &str) -> Option<String> {
    let rows =
        "%4 u32 = block_id y  %11 u64 = cast %4  %13 u64 = mul %11 %12  %14 u64 = add %13 %10";
    let body = format!("{} {body}", if plane { rows } else { "" });
    let is_unused = |at: &u32| !body.contains(&format!("%{at} "));
    let unused = [4, 7, 8, 9, 11].into_iter().chain(13..23).filter(is_unused);
    let unused: String = unused.map(|at| format!("unused %{at} u32 ")).collect();
    let source = format!(
        r#"kernel "k" block 8 1 1
        param "y" slice write u32  param "n" value usize
        memory "y" buffer p0 0
        spans "k.rs" 1
        {unused}
        body {{
          %0 u32 = block_id x  %1 u64 = cast %0  %2 u64 = shl %1 3u32
          %3 u32 = thread_id x  %5 u64 = cast %3  %10 u64 = add %5 %2
          %12 u64 = arg p1 0  %6 bool = lt %10 %12
          {body}
        }}"#
    );
    let kernel = verify::parse(&source).unwrap_or_else(|error| panic!("{error}"));
    let claim = claims(&kernel, &Positions::of(&kernel), |_| true)
        .into_values()
        .next()?;
    let bounds = claim.bounds.iter().map(|bound| {
        let sign = if bound.inclusive { "<=" } else { "<" };
        format!(" {}{sign}", bound.axis.name())
    });
    let element = claim.element.value().unwrap().index();
    Some(format!("%{element}{}", bounds.collect::<String>()))
}

fn store(index: u32) -> String {
    format!("store m0 u32[%{index}] 1u32")
}

#[test]
fn a_thread_owns_the_fields_of_its_element() {
    let fields = |last: u64| {
        let indices = format!("%20 u64 = mul %10 3u64  %21 u64 = add %20 {last}u64");
        claim(false, &format!("{indices} {} {}", store(20), store(21)))
    };
    assert_eq!(fields(2), claim(false, &store(10)));
    assert!(fields(2).is_some());
    assert_eq!(fields(3), None);
}

#[test]
fn bounds_come_from_branches_and_early_returns() {
    let element = claim(true, &store(14)).unwrap();
    let bounded = |bounds: &str| Some(format!("{element} {bounds}"));
    assert_eq!(
        claim(true, &format!("if %6 {{ {} }}", store(14))),
        bounded("x<")
    );
    let leave =
        "%20 bool = gt %10 %12  %21 bool = le 9u64 %11  %22 bool = or %20 %21  if %22 { return }";
    assert_eq!(
        claim(true, &format!("{leave} {}", store(14))),
        bounded("x<= y<")
    );
}

#[test]
fn an_index_may_be_computed_again_in_each_branch() {
    let again = |at: u32| format!("%{at} u64 = add %13 %10  {}", store(at));
    let body = format!(
        "%20 bool = eq %11 0u64  if %6 {{ if %20 {{ {} }} else {{ {} }} }}",
        again(21),
        again(22)
    );
    assert_eq!(
        claim(true, &body),
        claim(true, &format!("if %6 {{ {} }}", store(14)))
    );
}

#[test]
fn nothing_else_is_claimed() {
    let (own, other) = (store(14), store(21));
    for body in [
        // The bound does not hold for every access.
        format!("if %6 {{ {own} }} else {{ {own} }}"),
        format!("if %6 {{ {own} }} {own}"),
        format!("if %6 {{ return }} {own}"),
        format!("block '0 {{ if %6 {{ }} else {{ break '0 }} {own} }} {own}"),
        format!("%20 bool = eq %11 0u64  %21 bool = or %6 %20  if %21 {{ {own} }}"),
        // The bound differs between threads.
        format!("%20 bool = lt %10 %11  if %20 {{ {own} }}"),
        // The index leaves out an axis, or a part of one.
        store(10),
        format!("%21 u64 = add %13 %5  {other}"),
        format!("%20 u64 = add %1 %5  %21 u64 = add %13 %20  {other}"),
        // It is not linear.
        format!("%21 u64 = mul %10 %11  {other}"),
        format!("%21 u64 = shr %14 1u32  {other}"),
        format!("%21 u32 = cast %14  {other}"),
        format!("%21 u64 = mul %14 0u64  {other}"),
        format!("%21 u64 = shl %14 62u32  {other}"),
        // Another access goes elsewhere.
        format!("%21 u64 = add %14 1u64  {own} {other}"),
        format!("%21 u64 = add %14 %12  {own} %22 u32 = load m0 u32[%21]"),
        format!("{own} %22 u32 = atomic add m0 u32[0u64] 1u32"),
    ] {
        assert_eq!(claim(true, &body), None, "{body}");
    }
}
