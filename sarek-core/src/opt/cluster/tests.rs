use super::branches;
use crate::opt::tests::behaviour;
use crate::testing::fixture::{kernel, launch, seeds};
use crate::testing::patches;
use crate::text::print;
use crate::transform::run;

/// Loads `input[at]` into the local `$0`, patches that if it is large, and stores it. `operand` is
/// added to it first. The values are numbered from `20 * at`.
fn patched(at: usize, operand: &str) -> String {
    let first = 20 * at;
    let value = |offset: usize| format!("%{}", first + offset);
    let [loaded, sum, test, result] = [0, 1, 2, 19].map(value);
    let step = |offset| format!("{} u32 = mul {} 3u32 ", value(offset), value(1));
    let arm = String::from_iter((3..19).map(step));
    format!(
        "{loaded} u32 = load m0 u32[{at}u32]  {sum} u32 = add {loaded} {operand}  set $0 {sum}
         {test} bool = gt {sum} 5u32  if {test} {{ {arm} set $0 {} }}
         {result} u32 = get $0  store m1 u32[{at}u32] {result} ",
        value(18)
    )
}

/// How many branches the kernel's own list has, once they are clustered.
fn outer_branches(body: &str) -> usize {
    let before = kernel(body);
    let after = run("cluster", before.clone(), branches);
    let launch = launch(&[1, 9, 2, 7], 0);
    assert_eq!(behaviour(&after, &launch), behaviour(&before, &launch));
    after.body.iter().filter(|it| it.kind.has_bodies()).count()
}

#[test]
fn independent_patches_share_a_branch_though_they_shared_a_local() {
    let body = String::from_iter((0..4).map(|at| patched(at, "1u32")));
    assert_eq!(outer_branches(&body), 1);
}

#[test]
fn a_patch_stays_behind_what_it_depends_on_and_behind_an_exit() {
    let first = patched(0, "1u32");
    assert_eq!(outer_branches(&(first.clone() + &patched(1, "%19"))), 2);
    for (between, branches) in [("if %2 { return }", 3), ("barrier", 2)] {
        let body = format!("{first} {between} {}", patched(1, "1u32"));
        assert_eq!(outer_branches(&body), branches, "{between}");
    }
    let reloaded = patched(1, "1u32").replace("load m0 u32[1u32]", "load m1 u32[0u32]");
    assert_eq!(outer_branches(&(first + &reloaded)), 2);
}

#[test]
fn generated_patches_do_what_they_did() {
    let mut clustered = 0;
    for seed in 0..seeds() {
        let case = patches(seed);
        let after = run("cluster", case.kernel.clone(), branches);
        let [before, after] = [&case.kernel, &after];
        let same = behaviour(after, &case.launch) == behaviour(before, &case.launch);
        assert!(
            same,
            "seed {seed}:\n{}\nfrom\n{}",
            print(after),
            print(before)
        );
        clustered += u64::from(print(after).contains("bool = or"));
    }
    assert!(clustered > seeds() / 4, "{clustered}");
}
