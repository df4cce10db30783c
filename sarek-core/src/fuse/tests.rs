use super::*;
use crate::ids::{Id, IdMap};
use crate::interp::{self, Arg, Launch, Stop};
use crate::ir::{ParamId, walk};
use crate::layout::{SharedLayout, size_of};
use crate::opt::optimize;
use crate::testing::fixture::seeds;
use crate::testing::kernels::{self, ELEMENTS, each, random_each_body};
use crate::testing::{Case, Options, Rng, generate};
use crate::text;

const LIMITS: DeviceLimits = DeviceLimits {
    bindings: u32::MAX,
    shared_bytes: 1 << 20,
};

fn id(kernel: &Verified) -> u64 {
    text::id(&text::print(kernel))
}

/// The id of the kernel whose fault a launch has reported.
fn culprit(launch: &Launch) -> Option<u64> {
    let word = |at: u32| u64::from(launch.report[at as usize]);
    let at = report::FAULT + report::RECORD_KERNEL;
    (launch.report.first()? != &0).then(|| word(at) | word(at + 1) << 32)
}

fn faults(outcome: Result<interp::Printed, Stop>) -> bool {
    match outcome {
        Ok(_) => false,
        Err(Stop::Fault { .. }) => true,
        Err(stop) => panic!("{stop}"),
    }
}

fn unit(case: &Case, target: &Target) -> Unit {
    let len = |array: &crate::layout::SharedArray| match case.launch.args[array.param.index()] {
        Arg::Shared(len) => len * array.per_element,
        _ => unreachable!(),
    };
    let lens: Vec<_> = SharedLayout::of(&case.kernel)
        .sized
        .iter()
        .map(len)
        .collect();
    Unit::new(&case.kernel, &lens, target)
}

/// Generated launches along x that may run side by side, and their units.
fn members(seed: u64, target: &Target) -> (Vec<Case>, Vec<Unit>) {
    let options = Options {
        prints: false,
        subgroups: seed.is_multiple_of(3).then_some(32),
        ..Options::default()
    };
    let (mut cases, mut units) = (Vec::new(), Vec::new());
    for case in (1000 * seed..).map(|seed| generate(seed, options)).take(60) {
        let block = case.kernel.signature.block;
        let differs = |first: &Case| first.kernel.signature.block != block;
        if cases.len() == 3 || case.launch.grid[1..] != [1, 1] || cases.first().is_some_and(differs)
        {
            continue;
        }
        units.push(unit(&case, target));
        match Unit::fit_side_by_side(&Vec::from_iter(&units), LIMITS) {
            Ok(()) | Err(Refusal::Limit { .. }) => cases.push(case),
            Err(_) => drop(units.pop()),
        }
    }
    (cases, units)
}

#[test]
fn generated_kernels_do_side_by_side_what_they_do_alone() {
    let mut faulted = 0;
    for seed in 0..seeds() / 4 {
        let target = [&Target::HOPPER, &Target::VULKAN][seed as usize % 2];
        let (cases, units) = members(seed, target);
        let fused = Unit::side_by_side(&Vec::from_iter(&units));
        let signatures: Vec<_> = cases.iter().map(|case| &case.kernel.signature).collect();
        assert_eq!(Layout::of(fused.kernel()), Layout::fused(&signatures));

        let mut args: Vec<_> = cases
            .iter()
            .flat_map(|case| case.launch.args.clone())
            .collect();
        let mut blocks = 0u32;
        for size in cases.iter().map(|case| case.launch.grid[0]) {
            args.extend([blocks, size].map(|value| Arg::Value(value.to_le_bytes().into())));
            blocks += size;
        }
        let mut launch = Launch::new([blocks, 1, 1], args);
        launch.strict_barriers = target == &Target::VULKAN;
        interp::run(fused.kernel(), &mut launch).unwrap_or_else(|stop| panic!("{seed}: {stop}"));

        let (mut args, mut first_fault) = (&launch.args[..], None);
        for case in &cases {
            let (expected, outcome) = case.expected();
            if faults(outcome) {
                first_fault = Some(id(&case.kernel));
                break;
            }
            assert!(args[..expected.len()] == expected, "seed {seed}");
            args = &args[expected.len()..];
        }
        // The interpreter runs blocks in order.
        assert_eq!(culprit(&launch), first_fault, "seed {seed}");
        faulted += u32::from(first_fault.is_some());
    }
    assert!(faulted > 0);
}

#[test]
fn outside_tools_accept_fused_kernels() {
    let object = std::env::temp_dir().join(format!("sarek-fused-{}.cubin", std::process::id()));
    let ptxas = ["-arch=sm_90", "-O0", "-o", object.to_str().unwrap(), "-"];
    for seed in 0..6 {
        let fused = |target| Unit::side_by_side(&Vec::from_iter(&members(seed, target).1));
        let ptx = fused(&Target::HOPPER).legalize().ptx();
        if kernels::judge("ptxas", &ptxas, ptx.as_bytes(), &ptx) {
            std::fs::remove_file(&object).unwrap();
        }
        let shader = fused(&Target::VULKAN).legalize();
        let bytes: Vec<_> = shader
            .spirv()
            .unwrap()
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .collect();
        let target = ["--target-env", "vulkan1.2", "-"];
        kernels::judge("spirv-val", &target, &bytes, &shader.glsl().unwrap());
    }
}

/// A kernel with a buffer of `u32`s as `m0`, these other tables, and these statements.
fn small(target: &Target, head: &str, tables: &str, body: &str) -> Unit {
    let source = format!(
        r#"kernel "k" {head}  param "out" slice write u32  memory "out" buffer p0 0  {tables}
        spans "k.rs" 1  message @0 () "no"  body {{ {body} }}"#
    );
    Unit::new(&kernels::parse(&source), &[], target)
}

const ROW: &str = "block 4 1 1";

#[test]
fn shared_arrays_overlap_whatever_their_types() {
    let member = |ty: &str, len: u32| {
        let body = format!(
            "%0 u32 = thread_id x  %1 {ty} = cast %0  store m1 {ty}[%0] %1  barrier
            %2 {ty} = load m1 {ty}[3u32]  %3 u32 = cast %2  store m0 u32[%0] %3"
        );
        small(
            &Target::HOPPER,
            ROW,
            &format!(r#"memory "tile" shared {ty} {len}"#),
            &body,
        )
    };
    let members = [
        &member("f32", 1000),
        &member("i32", 2000),
        &member("u32", 8),
    ];
    let fused = Unit::side_by_side(&members);
    assert_eq!(SharedLayout::of(fused.kernel()).fixed_bytes, 8000);
    let fit = |shared_bytes| {
        Unit::fit_side_by_side(
            &members,
            DeviceLimits {
                shared_bytes,
                ..LIMITS
            },
        )
    };
    assert_eq!(fit(8000), Ok(()));
    assert_eq!(
        fit(7999).unwrap_err().to_string(),
        "it would take 8000 bytes of shared memory, where the limit is 7999"
    );
}

#[test]
fn what_could_change_a_result_is_refused() {
    let member = |head, body| small(&Target::HOPPER, head, "", body);
    let plain = member(ROW, "store m0 u32[0u32] 1u32");
    let checks = member(
        ROW,
        "%0 u32 = len p0  %1 bool = lt %0 9u32  check %1 msg0()",
    );
    let spins = member(
        ROW,
        "loop '0 { %0 u32 = atomic_load m0 u32[0u32]  %1 bool = eq %0 7u32  if %1 { break '0 } }",
    );
    let fit = |members: [&Unit; 2]| Unit::fit_side_by_side(&members, LIMITS);
    let fast = member("block 4 1 1 fast_math", "");
    assert_eq!(fit([&plain, &fast]), Err(Refusal::FastMath));
    assert_eq!(
        fit([&member(ROW, "print msg0()"), &plain]),
        Err(Refusal::Prints)
    );
    assert_eq!(
        fit([&plain, &member("block 2 2 1", "")]),
        Err(Refusal::BlockShape)
    );
    assert_eq!(fit([&spins, &checks]), Err(Refusal::EndsLoop));
    assert_eq!(fit([&checks, &spins]), Ok(()));
    assert_eq!(fit([&spins, &plain]), Ok(()));
}

#[test]
fn only_vulkan_is_held_to_its_push_constants() {
    // Each member takes a length, a view offset and a pair, and the whole has a grid's base.
    let fit = |target, count, limits| {
        let member = small(target, ROW, "", "store m0 u32[0u32] 1u32");
        Unit::fit_side_by_side(&vec![&member; count], limits).map_err(|why| why.to_string())
    };
    let too_many = |what| Err(format!("it would take {what}"));
    assert_eq!(fit(&Target::VULKAN, 7, LIMITS), Ok(()));
    assert_eq!(
        fit(&Target::VULKAN, 8, LIMITS),
        too_many("132 bytes of push constants, where the limit is 128")
    );
    assert_eq!(fit(&Target::HOPPER, 16, LIMITS), Ok(()));
    assert_eq!(
        fit(&Target::HOPPER, 17, LIMITS),
        too_many("17 members, where the limit is 16")
    );
    assert_eq!(
        fit(
            &Target::VULKAN,
            4,
            DeviceLimits {
                bindings: 4,
                ..LIMITS
            }
        ),
        too_many("5 bindings, where the limit is 4")
    );
}

fn link(kernel: &Verified, params: [usize; 2]) -> ChainMember {
    ChainMember::new(kernel, IdMap::from_iter(params.map(ParamId::new))).unwrap()
}

#[test]
fn a_chain_does_what_its_members_do_in_turn() {
    for seed in 0..seeds() {
        let mut rng = Rng::new(seed);
        let element = rng.pick(&ELEMENTS);
        // Each member reads one buffer and writes another.
        let (mut members, mut buffers) = (Vec::new(), 2);
        for at in 0..2 + rng.below(3) {
            let from = if at == 0 { 0 } else { rng.below(buffers) };
            let to = if at == 0 { 1 } else { rng.below(buffers + 1) };
            let to = if to == from { buffers } else { to };
            buffers = buffers.max(to + 1);
            let body = random_each_body(&mut rng, &each([element; 2], ""));
            members.push((optimize(each([element; 2], &body)).checked, [from, to]));
        }
        let links: Vec<_> = members
            .iter()
            .map(|(kernel, at)| link(kernel, *at))
            .collect();
        Unit::fit_chain(&links, &Target::HOPPER, LIMITS).unwrap();
        let chain = Unit::chain(&links, &Target::HOPPER);
        let count = chain.elements_per_thread();
        let size = size_of(&members[0].0.signature.params[ParamId::new(0)].ty) as u32;
        for len in [1, 9 * count + 1] {
            // No float is a NaN.
            let mut buffer = |_| {
                Arg::buffer(
                    len,
                    (0..len * size).map(|_| rng.bits() as u8 & 0xbf).collect(),
                )
            };
            let mut expected: Vec<_> = (0..buffers).map(&mut buffer).collect();
            let mut launch = Launch::new([len.div_ceil(4 * count), 1, 1], expected.clone());
            launch.view_offsets = (0..buffers)
                .map(|_| size * rng.pick(&[0, 0, 0, 1]))
                .collect();
            interp::run(chain.kernel(), &mut launch).unwrap();

            let (mut is_specified, mut has_faulted) = (vec![true; buffers], false);
            for (kernel, [from, to]) in &members {
                let args = vec![expected[*from].clone(), expected[*to].clone()];
                let mut alone = Launch::new([len.div_ceil(4), 1, 1], args);
                has_faulted |= faults(interp::run(kernel, &mut alone));
                is_specified[*to] &= !has_faulted;
                expected[*to] = alone.args.remove(1);
            }
            for at in (0..buffers).filter(|at| is_specified[*at]) {
                assert!(launch.args[at] == expected[at], "seed {seed}, buffer {at}");
            }
            let is_member = |culprit| members.iter().any(|member| id(&member.0) == culprit);
            assert_eq!(
                culprit(&launch).is_some_and(is_member),
                has_faulted,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_chain_makes_one_pass_over_memory() {
    let body = "%8 u32 = load m1 u32[%5]  %9 u32 = mul %8 %8  store m1 u32[%5] %9";
    let square = optimize(each(["u32"; 2], body)).checked;
    let accesses = |members| {
        let chain = Unit::chain(&vec![link(&square, [0, 1]); members], &Target::HOPPER);
        let mut count = 0;
        walk(&chain.kernel().body, &mut |stmt| {
            count += u32::from(stmt.kind.address().is_some());
        });
        assert!(chain.legalize().ptx().contains("st.global.v4.u32"));
        count
    };
    assert_eq!(accesses(4), accesses(1));
}

#[test]
fn only_kernels_with_each_parameters_are_chained() {
    let params = kernels::saxpy().signature.params.ids().collect();
    let refusal = ChainMember::new(&kernels::saxpy(), params).unwrap_err();
    assert_eq!(refusal, Refusal::NotEach);
}
