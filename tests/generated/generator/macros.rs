//! Modules whose macros and their callers use the same few names for variables and labels.
//!
//! Some macros are marked items, and the others are defined among a body's variables, which they may use:
//!
//! ```text
//! let t = x + 3;
//! macro_rules! m_4 { ($v:ident, $a:expr) => { let x = $a * t; let $v = x ^ $v; } }
//! let t = 7;
//! m_4!(x, t + x);
//! ```
//!
//! The body is a free function's, so that rustc expands its macros for the host. Marked `impl`s, a
//! `static` and constants without a mark give it some of its numbers.

use crate::scope::Generator;

const NAMES: [&str; 3] = ["x", "y", "t"];

/// Predicates that hold, and that do not.
const PREDICATES: [&str; 4] = [
    "all()",
    "not(any(windows, all()))",
    "all(test)",
    "target_endian = \"big\"",
];

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// `m!(variable, value)`, which gives a value.
    Value,
    /// The same arguments, for statements.
    Statements,
    /// `m!(value, value, ...)`, by a repetition or by recursion.
    List,
}

/// What code can mention at one point.
#[derive(Clone, Default)]
struct Visible {
    /// Variables, and metavariables that name one.
    variables: Vec<&'static str>,
    /// Metavariables that hold a value.
    values: Vec<&'static str>,
    macros: Vec<(String, Form)>,
    /// How many labelled blocks are open, and whether `break` can leave the innermost.
    labels: usize,
    has_label: bool,
    /// Whether this is inside a macro's rules, which cannot define another with repetitions.
    is_in_rules: bool,
}

impl Generator {
    /// The items of a module in which `away::run` takes a `u32` and gives one.
    pub fn macros(&mut self) -> String {
        let mut visible = Visible::default();
        let (on_module, mark) = self
            .rng
            .pick(&[("#[sarek::device]\n", ""), ("", "#[sarek::device]\n")]);
        let marked: String = (0..2)
            .map(|_| format!("{mark}{}", self.macro_definition(&mut visible)))
            .collect();
        visible.variables.push("x");
        let statements: String = (0..5).map(|_| self.statement(&mut visible, 2)).collect();
        let value = self.number(&visible, 2);
        let variables = visible.variables.join(" * 31 + ");
        let [a, b, c] = [(); 3].map(|()| self.rng.below(1000));
        let predicate = self.rng.pick(&PREDICATES);
        format!(
            "const BASE: u32 = {a};\nconst SALTS: [u32; 2] = [BASE * 3, {b}];\n\
             {on_module}pub mod away {{\n{marked}\
             {mark}static TABLE: [u32; 2] = [{c}, super::SALTS[1]];\n\
             {mark}struct Salt(u32);\n\
             #[cfg({predicate})]\n{mark}impl Salt {{ fn get(&self) -> u32 {{ self.0 ^ super::SALTS[0] }} }}\n\
             #[cfg(not({predicate}))]\n{mark}impl Salt {{ fn get(&self) -> u32 {{ TABLE[self.0 as usize % 2] }} }}\n\
             {mark}pub fn run(x: u32) -> u32 {{\n{statements}Salt({value}).get() + {variables}\n}}\n}}\n"
        )
    }

    fn macro_definition(&mut self, visible: &mut Visible) -> String {
        let name = self.name("m");
        let form = self.rng.pick(&[Form::Value, Form::Statements, Form::List]);
        let mut inside = Visible {
            values: vec!["$a"],
            has_label: false,
            is_in_rules: true,
            ..visible.clone()
        };
        inside
            .variables
            .extend((form != Form::List).then_some("$v"));
        let rules = match form {
            Form::Value => format!("($v:ident, $a:expr) => {{ {} }}", self.number(&inside, 2)),
            Form::Statements => {
                let statements = [(); 2].map(|()| self.statement(&mut inside, 1));
                format!("($v:ident, $a:expr) => {{\n{}}}", statements.concat())
            }
            Form::List if self.rng.one_in(2) => {
                let variable = self.rng.pick(&NAMES);
                inside.variables.push(variable);
                let step = self.number(&inside, 1);
                format!(
                    "($($a:expr),*) => {{{{ let {variable} = 1u32; $(let {variable} = $a + {step};)* {variable} }}}}"
                )
            }
            Form::List => {
                let [first, next] = [(); 2].map(|()| self.number(&inside, 1));
                format!(
                    "() => {{ 5u32 }};\n(0u32) => {{ 9u32 }};\n($a:literal) => {{ {first} }};\n\
                     ($a:expr $(, $rest:expr)*) => {{ {next} * {name}!($($rest),*) }}"
                )
            }
        };
        visible.macros.push((name.clone(), form));
        format!("macro_rules! {name} {{\n{rules}\n}}\n")
    }

    fn statement(&mut self, visible: &mut Visible, depth: usize) -> String {
        match self.rng.below(7) {
            0 | 1 if !visible.is_in_rules => return self.macro_definition(visible),
            2 | 3 => {
                if let Some(call) = self.macro_call(visible, Form::Statements, depth) {
                    return call + ";\n";
                }
            }
            4 if visible.has_label => {
                let [test, value] = [(); 2].map(|()| self.number(visible, 0));
                return format!(
                    "if {test} % 2 == 0 {{ break 'l{} {value}; }}\n",
                    visible.labels
                );
            }
            _ => {}
        }
        let value = self.number(visible, depth);
        let variable = self.binding(visible);
        let is_known = visible.variables.contains(&variable);
        visible.variables.extend((!is_known).then_some(variable));
        if is_known && self.rng.one_in(4) {
            format!(
                "#[cfg({})]\nlet {variable} = {value};\n",
                self.rng.pick(&PREDICATES)
            )
        } else {
            format!("let {variable} = {value};\n")
        }
    }

    /// A name for a new variable, which a macro may take from its caller.
    fn binding(&mut self, visible: &Visible) -> &'static str {
        if visible.variables.contains(&"$v") && self.rng.one_in(3) {
            "$v"
        } else {
            self.rng.pick(&NAMES)
        }
    }

    /// A `u32`. Operators have no parentheses, so that a fragment must keep its own precedence.
    fn number(&mut self, visible: &Visible, depth: usize) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            let names = [&visible.variables[..], &visible.values].concat();
            let name = self.choose_any(&names).filter(|_| !self.rng.one_in(5));
            return name.map_or_else(|| format!("{}u32", self.rng.below(4)), String::from);
        };
        let mut inside = visible.clone();
        let first = self.number(visible, depth);
        match self.rng.below(9) {
            0 | 1 => {
                (inside.labels, inside.has_label) = (visible.labels + 1, true);
                let statement = self.statement(&mut inside, depth);
                format!(
                    "('l{}: {{\n{statement}{}\n}})",
                    inside.labels,
                    self.number(&inside, depth)
                )
            }
            2 => {
                let variable = self.binding(visible);
                inside.variables.push(variable);
                format!(
                    "(match {first} {{ {variable} => {} }})",
                    self.number(&inside, depth)
                )
            }
            3 => {
                let variable = self.binding(visible);
                inside.variables.push(variable);
                inside.has_label = false;
                format!(
                    "(|{variable}: u32| {})({first})",
                    self.number(&inside, depth)
                )
            }
            4 => format!("{first} + cfg!({}) as u32", self.rng.pick(&PREDICATES)),
            choice => {
                let form = self.rng.pick(&[Form::Value, Form::List]);
                let call = (choice > 5)
                    .then(|| self.macro_call(visible, form, depth))
                    .flatten();
                let second = call.unwrap_or_else(|| self.number(visible, depth));
                format!("{first} {} {second}", self.rng.pick(&["+", "*", "^"]))
            }
        }
    }

    fn macro_call(&mut self, visible: &Visible, form: Form, depth: usize) -> Option<String> {
        let macros = visible.macros.iter().filter(|it| it.1 == form);
        let (name, _) = self.choose_any(&Vec::from_iter(macros.cloned()))?;
        // A macro may put its argument in a closure, which no `break` can leave.
        let visible = &Visible {
            has_label: false,
            ..visible.clone()
        };
        let arguments = if form == Form::List {
            (0..self.rng.below(3))
                .map(|_| self.number(visible, depth))
                .collect()
        } else {
            vec![
                self.choose_any(&visible.variables)?.into(),
                self.number(visible, depth),
            ]
        };
        Some(format!("{name}!({})", arguments.join(", ")))
    }
}
