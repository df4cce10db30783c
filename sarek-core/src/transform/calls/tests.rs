use super::{Function, lower_calls};
use crate::interp;
use crate::ir::{Kernel, Notes, Scalar, StmtKind, Variable, ends_in_jump, walk_mut};
use crate::testing::fixture::{case, kernel, launch, output, seeds};
use crate::testing::{Case, Rng};
use crate::transform::run;

fn function(kernel: &mut Kernel) -> Function {
    let (ty, name) = (Scalar::Bool, None);
    Function {
        name: kernel.locals.push(Variable { ty, name }),
        body: Vec::new(),
        locals: Vec::new(),
        memories: Vec::new(),
    }
}

#[test]
fn calls_of_an_empty_function_leave_generated_kernels_as_they_were() {
    for seed in 0..seeds() {
        let source = case(seed);
        let mut rng = Rng::new(seed);
        let kernel = run("lower_calls", source.kernel.clone(), |mut kernel| {
            let empty = function(&mut kernel);
            walk_mut(&mut kernel.body, &mut |stmt| {
                let call = StmtKind::Set(empty.name, true.into()).at(stmt.span);
                for list in stmt.kind.bodies_mut() {
                    let places = list.len() + usize::from(!ends_in_jump(list));
                    if rng.one_in(2) {
                        list.insert(rng.below(places), call.clone());
                    }
                }
            });
            lower_calls(kernel, &[empty], 1, &mut Notes::default())
        });
        let launch = source.launch.clone();
        assert!(
            Case { kernel, launch }.expected() == source.expected(),
            "seed {seed}"
        );
    }
}

#[test]
fn values_that_are_not_live_together_share_a_carrier() {
    // `set $2` is a call. Each sum outlives the next call, and the first input outlives all.
    let step = |at: u32| format!("set $2 true\n%{} u32 = add %{at} %0\n", at + 1);
    let steps: String = (1..9).map(step).collect();
    let source = kernel(&format!(
        "set $2 true\n%0 u32 = load m0 u32[0u32]\n%1 u32 = add %0 1u32\n{steps}store m1 u32[0u32] %9"
    ));
    let lowered = run("lower_calls", source, |mut kernel| {
        let name = kernel.locals.ids().next_back().unwrap();
        let empty = Function {
            name,
            ..function(&mut kernel)
        };
        lower_calls(kernel, &[empty], 1, &mut Notes::default())
    });
    let names = lowered.locals.values().map(|local| local.name.as_deref());
    assert_eq!(names.filter(|name| *name == Some("carrier")).count(), 2);
    let mut launch = launch(&[5], 0);
    interp::run(&lowered, &mut launch).unwrap();
    assert_eq!(output(&launch)[0], 46);
}
