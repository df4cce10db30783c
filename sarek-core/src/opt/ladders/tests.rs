use super::flatten;
use crate::opt::tests::behaviour;
use crate::testing::fixture::seeds;
use crate::testing::ladders;
use crate::text::print;
use crate::transform::run;

#[test]
fn a_ladder_loses_its_branches_unless_it_is_short_or_has_an_effect() {
    let is_flat = |rungs: usize, effect: &str| {
        let rung = |at: usize| {
            let (test, local) = (at + 2, at);
            format!("%{test} bool = lt %0 {at}u32  if %{test} {{ break '0 }}  set ${local} %0 ")
        };
        let source = format!(
            r#"kernel "k" block 1 1 1  param "y" slice write u32  memory "y" buffer p0 0
            local u32  local u32  local u32  spans "k.rs" 1
            body {{ %0 u32 = load m0 u32[0u32]  block '0 {{ {} {effect} }}
                    %1 u32 = get $1  store m0 u32[0u32] %1 }}"#,
            String::from_iter((0..rungs).map(rung))
        );
        let source = crate::verify::parse(&source).unwrap();
        !print(&run("ladders", source, flatten)).contains("break")
    };
    assert!(is_flat(3, ""));
    assert!(!is_flat(2, ""));
    assert!(!is_flat(3, "store m0 u32[1u32] %0"));
    assert!(!is_flat(3, "%5 u32 = div 7u32 %0"));
}

#[test]
fn generated_ladders_do_what_they_did() {
    let mut flattened = 0;
    for seed in 0..seeds() {
        let case = ladders(seed);
        let after = run("ladders", case.kernel.clone(), flatten);
        let [after_does, before_does] =
            [&after, &case.kernel].map(|it| behaviour(it, &case.launch));
        assert_eq!(after_does, before_does, "seed {seed}");
        flattened += u64::from(!print(&after).contains("break"));
    }
    assert!(flattened > seeds() / 4, "{flattened}");
}
