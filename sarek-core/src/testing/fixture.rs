//! What this crate's unit tests share.

use super::{Case, Options, Rng, generate};
use crate::interp::{Arg, Launch};
use crate::ir::{Kernel, StmtKind, walk, walk_mut};
use crate::verify::{self, Verified, verify};

/// How many generated kernels a property test tries: `SAREK_SEEDS`, or 200.
pub(crate) fn seeds() -> u64 {
    let seeds = std::env::var("SAREK_SEEDS");
    seeds.map_or(200, |seeds| seeds.parse().expect("SAREK_SEEDS is a number"))
}

/// The generated case for a seed. One in three uses subgroups, of 8, 32 or 64 lanes, and does not
/// print: a pass that drops an unused shuffle changes the order of threads.
pub(crate) fn case(seed: u64) -> Case {
    let size = [8, 32, 64][seed as usize / 3 % 3];
    let options = Options {
        subgroups: seed.is_multiple_of(3).then_some(size),
        prints: !seed.is_multiple_of(3),
        ..Options::default()
    };
    generate(seed, options)
}

const TABLES: &str = r#"kernel "k" block 4 1 1
param "input" slice read u32
param "output" slice write u32
param "n" value u32
memory "input" buffer p0 0
memory "output" buffer p1 0
memory "tile" shared u32 4
memory "array" private u32 4
memory "table" constant u32 [10 20 30]
local u32 "a"
local u32 "b"
local bool "flag"
spans "k.rs" 1 2 3 4
message @0 () "failed"
message @1 (u32) "bad " {0}
"#;

/// The text of a kernel that has these statements, and the tables above.
pub(crate) fn source(body: &str) -> String {
    format!("{TABLES}body {{\n{body}\n}}\n")
}

/// That kernel.
pub(crate) fn kernel(body: &str) -> Verified {
    verify::parse(&source(body)).unwrap_or_else(|error| panic!("{error}"))
}

/// A launch of one block of that kernel, whose output is four zeros.
pub(crate) fn launch(input: &[u32], n: u32) -> Launch {
    let bytes = input.iter().flat_map(|word| word.to_le_bytes()).collect();
    let args = vec![
        Arg::buffer(input.len() as u32, bytes),
        Arg::buffer(4, vec![0; 16]),
        Arg::Value(n.to_le_bytes().into()),
    ];
    let mut launch = Launch::new([1; 3], args);
    launch.step_limit = 1_000_000;
    launch
}

/// What such a launch has written.
pub(crate) fn output(launch: &Launch) -> Vec<u32> {
    let (words, _) = launch.args[1].bytes().as_chunks();
    words.iter().copied().map(u32::from_le_bytes).collect()
}

/// The kernel with one more barrier, at the start of a random inner list.
pub(crate) fn with_stray_barrier(kernel: Verified, seed: u64) -> Verified {
    let (mut kernel, mut lists) = (kernel.into_inner(), 0);
    walk(&kernel.body, &mut |stmt| {
        lists += stmt.kind.bodies().count()
    });
    let mut chosen = (0..).map({
        let wanted = Rng::new(seed).below(lists.max(1));
        move |at| at == wanted
    });
    walk_mut(&mut kernel.body, &mut |stmt| {
        let span = stmt.span;
        for list in stmt
            .kind
            .bodies_mut()
            .filter(|_| chosen.next() == Some(true))
        {
            list.insert(0, StmtKind::Barrier.at(span));
        }
    });
    verify(kernel).expect("a barrier may stand anywhere")
}

/// The kernel with this name for itself and for everything in it.
pub(crate) fn renamed(kernel: Verified, name: &str) -> Kernel {
    let mut kernel = kernel.into_inner();
    let params = kernel
        .signature
        .params
        .values_mut()
        .map(|param| &mut param.name);
    let memories = kernel.memories.values_mut().map(|memory| &mut memory.name);
    for each in params.chain(memories).chain([&mut kernel.signature.name]) {
        *each = name.into();
    }
    let variables = kernel.values.values_mut().chain(kernel.locals.values_mut());
    for each in variables
        .map(|variable| &mut variable.name)
        .chain(kernel.labels.values_mut())
    {
        *each = Some(name.into());
    }
    for span in kernel.spans.values_mut() {
        span.file = name.into();
    }
    kernel
}
