//! Runs cases on the host and in the interpreter, and compares what they print.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::panic::catch_unwind;
use std::rc::Rc;

use proc_macro2::TokenStream;
use sarek_core::interp::{self, Access, Arg, Event, Launch, Stop, Watcher};
use sarek_core::ir::{Kernel, Notes};

use super::{Group, PRINTED, group_of};
use crate::ids::DefId;
use crate::irgen::{self, Instance};
use crate::link::{LocalUnit, Request, Stage, UnitKind};
use crate::syntax::{DefKind, RawItem, lex};
use crate::typeck::TyCtxt;

/// More steps than any case needs, and too few for a walk through a huge range.
const STEP_LIMIT: u64 = 1_000_000;

#[derive(Clone)]
pub struct Case {
    /// The name and the type that each number of an input is cast to.
    pub params: [(&'static str, &'static str); 3],
    pub source: &'static str,
    pub host: fn([u64; 3]),
    pub inputs: Rc<[[u64; 3]]>,
}

impl Case {
    fn function(&self, name: &str) -> String {
        let [a, b, c] = self
            .params
            .map(|(name, ty)| format!("let {name} = {name} as {ty};"));
        let params = self
            .params
            .map(|(name, _)| format!("{name}: u64"))
            .join(", ");
        format!(
            "fn {name}({params}) {{ {a} {b} {c} Show::show(&({})) }}",
            self.source
        )
    }

    fn on_host(&self, input: [u64; 3]) -> Vec<String> {
        let host = self.host;
        let panic = catch_unwind(|| host(input)).err().map(|panic| {
            let text = panic.downcast_ref::<&str>().map(|text| text.to_string());
            let text = text.or(panic.downcast_ref::<String>().cloned());
            format!("panic: {}", text.expect("a panic has a message"))
        });
        PRINTED.take().into_iter().chain(panic).collect()
    }
}

/// Each pair of a number of `a` and a number of `b`, as an input.
pub fn pairs(a: impl IntoIterator<Item = u64>, b: impl IntoIterator<Item = u64>) -> Vec<[u64; 3]> {
    triples(a, b, [0])
}

pub fn triples(
    a: impl IntoIterator<Item = u64>,
    b: impl IntoIterator<Item = u64>,
    c: impl IntoIterator<Item = u64>,
) -> Vec<[u64; 3]> {
    let b = Vec::from_iter(b);
    let c = Vec::from_iter(c);
    let mut inputs = Vec::new();
    for a in a {
        for b in &b {
            inputs.extend(c.iter().map(|c| [a, *b, *c]));
        }
    }
    inputs
}

/// A program of `probes.rs`, `inputs.rs` and these items, with the name of each of its top-level items.
pub fn program_with(items: &str) -> (TyCtxt, BTreeMap<String, DefId>) {
    let probes = concat!(include_str!("probes.rs"), include_str!("inputs.rs")).lines();
    let probes =
        Vec::from_iter(probes.filter(|line| !line.starts_with("//!") && !line.starts_with("use ")))
            .join("\n");
    let items = lex(&format!("{probes}\n{items}"));
    let request = Request::new(UnitKind::Module, Stage::Linking, TokenStream::new(), items);
    let mut local = LocalUnit::new(&request, RawItem::split(request.item.clone()));
    let unknown = Vec::from_iter(local.link(&request).iter().map(|path| path.key()));
    assert_eq!(unknown, [""; 0], "the library lacks these paths");
    assert_eq!(errors(&local.tcx), "");
    let defs = local.tcx.top_level(local.unit).into_iter();
    let named = defs
        .map(|def| (local.tcx.def(def).name.to_string(), def))
        .collect();
    (local.tcx, named)
}

/// Takes the errors so far.
pub fn errors(tcx: &TyCtxt) -> String {
    let errors = tcx.take_errors().into_iter();
    Vec::from_iter(errors.map(|error| error.message)).join("; ")
}

struct Printer<'k> {
    kernel: &'k Kernel,
    lines: Vec<String>,
}

impl Watcher for Printer<'_> {
    fn access(&mut self, _: Access) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    fn event(&mut self, event: Event<'_>) {
        if let Event::Print(message, bits) = event {
            let line = self.kernel.messages[message].render(bits);
            self.lines.push(line.trim_end().into());
        }
    }
}

fn interpreted(tcx: &interp::Program, input: [u64; 3]) -> Vec<String> {
    let args = input.map(|number| Arg::Value(number.to_le_bytes().into()));
    let mut launch = Launch::new([1, 1, 1], args.into());
    launch.step_limit = STEP_LIMIT;
    let mut printer = Printer {
        kernel: tcx.kernel(),
        lines: Vec::new(),
    };
    let stop = tcx.watch(&mut launch, &mut printer).err();
    printer.lines.extend(stop.map(|stop| match stop {
        Stop::Fault { fault, .. } => format!("panic: {}", fault.text),
        Stop::Overflow(_, op) => format!("panic: {}", op.message()),
        other => other.to_string(),
    }));
    printer.lines
}

/// How the case differs from std, for the first input on which it does.
fn difference(tcx: &TyCtxt, def: DefId, case: &Case) -> Option<String> {
    let instance = Instance {
        def,
        args: Vec::new(),
        block: vec![(1, tcx.def(def).site())],
        fast_math: false,
        max_registers: None,
        recursion_limit: None,
        param_attrs: &[None; 3],
    };
    let Some((kernel, notes)) = irgen::unoptimized(tcx, &instance) else {
        return Some(format!("does not compile: {}", errors(tcx)));
    };
    // With its notes, a kernel checks for overflow as a debug build does.
    let notes = if cfg!(debug_assertions) {
        notes
    } else {
        Notes::default()
    };
    let kernel = interp::Program::new(Cow::Owned(kernel), &notes);
    case.inputs.iter().find_map(|&input| {
        let expected = case.on_host(input);
        let found = interpreted(&kernel, input);
        (expected != found).then(|| {
            let params = case.params;
            let expected = expected.join(", ");
            let found = found.join(", ");
            format!("{params:?} = {input:x?}\n      std: {expected}\n  library: {found}")
        })
    })
}

/// The functions in the group's files that nothing has called. A body is typed at its first call.
fn uncalled(tcx: &TyCtxt, group: Group) -> Vec<String> {
    let mut uncalled = Vec::new();
    for (file, unit) in tcx.library_files() {
        for def in tcx.contents(unit) {
            let item = tcx.def(def);
            if group_of(file) == Some(group)
                && item.kind == DefKind::Fn
                && tcx.has_body(def)
                && tcx.queries.bodies.get(def, || None).flatten().is_none()
            {
                uncalled.push(format!(
                    "no case calls `{}` in {file}.rs",
                    tcx.qualified(def)
                ));
            }
        }
    }
    uncalled
}

pub fn compare_with_std(group: Group, cases: &[Vec<Case>]) {
    let cases = cases.concat();
    let name = |at: usize| format!("case{at}");
    let functions = cases
        .iter()
        .enumerate()
        .map(|(at, case)| case.function(&name(at)));
    let (tcx, defs) = program_with(&String::from_iter(functions));
    let differences = cases.iter().enumerate().filter_map(|(at, case)| {
        let difference = difference(&tcx, defs[&name(at)], case)?;
        Some(format!("{}\n  {difference}", case.source))
    });
    let mut failures = Vec::from_iter(differences);
    failures.extend(uncalled(&tcx, group));
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
