//! Whole functions, and the modules that pack several of them into one kernel.

use sarek_core::testing::Rng;

use crate::scope::{Generator, Mode, Var};
use crate::ty::Ty;

/// Each kernel has a fixed cost, but drivers take more than linear time over large ones.
const FUNCTIONS_PER_KERNEL: usize = 8;

/// Compile time bounds a run, and grows faster than a function does. So most have this many
/// statements, and a few have twice as many.
const STATEMENTS: usize = 4;
const MAX_BYTES_PER_STATEMENT: usize = 400;

const IMPORTS: &str = "use core::cmp::Ordering;\nuse half::{bf16, f16};\nuse crate::support::*;";

/// Device code finds a trait's methods once it names the trait.
const TRAITS: &str = "use crate::support::{Digest, Itself, Ring, Specified};";

struct Function {
    seed: u64,
    inputs: [Ty; 3],
    /// A module whose `away::run` gives the hash that the function starts from. The function names
    /// nothing in it, so that its traits do not compete for the function's calls.
    module: Option<String>,
    source: String,
    has_calls: bool,
}

/// The text of the modules for `seeds`, and of `BATCHES`, which lists them.
pub fn batches(seeds: impl IntoIterator<Item = u64>) -> String {
    let functions: Vec<_> = seeds.into_iter().map(function).collect();
    let (modules, entries): (String, String) =
        functions.chunks(FUNCTIONS_PER_KERNEL).map(batch).unzip();
    format!("{modules}pub const BATCHES: &[crate::Batch] = &[\n{entries}];\n")
}

fn function(seed: u64) -> Function {
    let statements = if seed.is_multiple_of(16) {
        2 * STATEMENTS
    } else {
        STATEMENTS
    };
    let mut seeds = Rng::new(seed);
    // The functions that a call needs make a draft long, so one seed in eight has room for them.
    let is_for_calls = seed % 8 == 5;
    let most_bytes = statements * MAX_BYTES_PER_STATEMENT * if is_for_calls { 2 } else { 1 };
    loop {
        let function = draft(Generator::new(seeds.bits()), seed, statements);
        if function.source.len() <= most_bytes && (function.has_calls || !is_for_calls) {
            return function;
        }
    }
}

fn draft(mut g: Generator, seed: u64, statements: usize) -> Function {
    let inputs = [g.any_int(), g.any_number(), g.any_number()];
    g.favourites = inputs.to_vec();
    let output = if g.rng.one_in(5) {
        g.number_ty().option()
    } else {
        g.small_ty()
    };
    let mut params = String::new();
    for (name, ty) in ["a", "b", "c"].into_iter().zip(&inputs) {
        let var = Var::new(name, ty, true, !g.rng.one_in(3));
        params += &format!("{}{name}: {ty}, ", if var.writable { "mut " } else { "" });
        g.scope.vars.push(var);
    }
    (g.scope.traced, g.scope.output, g.statements) = (true, Some(output.clone()), statements);
    let body = g.block_of(statements * 2 / 3, 0, Some((&output, Mode::Told)));
    let has_calls = body.contains(crate::calls::PREFIX);
    let items = match seed % 8 {
        1 => Some(g.macros()),
        3 => Some(g.imports()),
        7 => Some(g.rivals()),
        _ => None,
    };
    let module = items.map(|items| indented(&format!("mod items_{seed} {{\n{items}}}")));
    let source = indented(&format!(
        "fn seed_{seed}({params}h: &mut u64) -> {output} {body}"
    ));
    Function {
        seed,
        inputs,
        module,
        source,
        has_calls,
    }
}

/// A module, and its entry in `BATCHES`.
fn batch(functions: &[Function]) -> (String, String) {
    let name = format!("batch_{}", functions[0].seed);
    let (mut sources, mut arms, mut listed) = (String::new(), String::new(), String::new());
    let (mut modules, mut starts) = (String::new(), String::new());
    for (at, function) in functions.iter().enumerate() {
        let Function {
            seed,
            inputs,
            module,
            source,
            ..
        } = function;
        let args: String = inputs
            .iter()
            .enumerate()
            .map(|(at, ty)| argument(ty, at) + ", ")
            .collect();
        if let Some(module) = module {
            modules += module;
            starts += &format!("        {at} => items_{seed}::away::run(case[0] as u32),\n");
        }
        sources += source;
        arms += &format!("        {at} => seed_{seed}({args}&mut h).digest(&mut h),\n");
        let inputs = inputs.each_ref().map(Ty::to_string);
        let source = module.clone().unwrap_or_default() + source;
        listed += &format!(
            "crate::Function {{ seed: {seed}, inputs: {inputs:?}, source: {source:?} }},\n"
        );
    }
    let module = format!(
        "{modules}#[sarek::device]\nmod {name} {{\n{IMPORTS}\n{sources}\
         pub fn run(case: [u64; 4], mut h: u64) -> u64 {{\n    {TRAITS}\n    match case[3] {{\n{arms}        _ => {{}}\n    }}\n    h\n}}\n}}\n\
         #[sarek::device]\nfn {name}_run(case: [u64; 4]) -> u64 {{\n    \
         let h = match case[3] {{\n{starts}        _ => 1,\n    }};\n    {name}::run(case, h as u64)\n}}\n\
         #[sarek::kernel(block = 32)]\n\
         fn {name}_kernel(#[each] case: [u64; 4], #[each] hash: &mut u64) {{\n    *hash = {name}_run(case);\n}}\n"
    );
    let entry = format!(
        "crate::Batch {{\nhost: {name}_run,\nlaunch: |device, cases, hashes| {name}_kernel::launch(device, cases, hashes),\n\
         compiled: {name}_kernel::compiled,\nfunctions: &[\n{listed}],\n}},\n"
    );
    (module, entry)
}

fn argument(ty: &Ty, at: usize) -> String {
    match ty {
        Ty::Float(_) => format!("{ty}::from_bits(case[{at}] as u{})", ty.bits()),
        _ => format!("case[{at}] as {ty}"),
    }
}

fn indented(code: &str) -> String {
    let mut text = String::new();
    let mut depth = 0;
    for line in code.lines().filter(|line| !line.is_empty()) {
        text += &format!(
            "{}{line}\n",
            "    ".repeat(depth - usize::from(line.starts_with('}')))
        );
        depth = depth + line.matches('{').count() - line.matches('}').count();
    }
    text
}
