//! Modules in which imports, local items and variables shadow each other.
//!
//! The modules `base` and `other` each define every name in [`NAMES`], with numbers of their own, and
//! `tuned` re-exports a mixture of those. Each of several nested blocks may give any name a new meaning:
//!
//! ```text
//! use super::base::*;
//! { use super::tuned::loss as gain; { const STEP: u32 = 7; gain(x) ^ STEP } }
//! ```
//!
//! No glob shares a scope with a name that shadows it, and none stands in a body. Sarek refuses both.

use crate::scope::Generator;

/// Two functions and two constants. An import may swap the two names of a pair.
const NAMES: [[&str; 2]; 2] = [["gain", "loss"], ["STEP", "SKIP"]];

const MODULES: [&str; 3] = ["base", "other", "tuned"];

impl Generator {
    /// The items of a module in which `away::run` takes a `u32` and gives one.
    pub fn imports(&mut self) -> String {
        let [base, other] = [(); 2].map(|()| self.each_name(|g, name, _| g.item("pub ", name)));
        let tuned = self.all_imported("pub ", &MODULES[..2]);
        let outermost = self.all_imported("", &MODULES);
        let source = self.rng.pick(&MODULES);
        let body = self.nested_scopes(3);
        let run = format!("pub fn run(x: u32) -> u32 {body}\n");
        let (on_module, on_function) = self
            .rng
            .pick(&[("#[sarek::device]\n", ""), ("", "#[sarek::device]\n")]);
        format!(
            "#[sarek::device]\npub mod base {{\n{base}}}\n\
             #[sarek::device]\npub mod other {{\n{other}}}\n\
             pub mod tuned {{\n{tuned}}}\n\
             {on_module}pub mod away {{\nuse super::{source} as source;\n{outermost}{on_function}{run}}}\n"
        )
    }

    /// What `write` gives for each name, and the pair that the name is in.
    fn each_name(&mut self, write: impl Fn(&mut Self, &str, &[&str]) -> String) -> String {
        let names = NAMES.iter().flat_map(|pair| pair.map(|name| (name, pair)));
        names.map(|(name, pair)| write(self, name, pair)).collect()
    }

    fn item(&mut self, visibility: &str, name: &str) -> String {
        let number = self.rng.bits() as u32;
        if NAMES[0].contains(&name) {
            format!("{visibility}fn {name}(x: u32) -> u32 {{ x * 3 + {number} }}\n")
        } else {
            format!("{visibility}const {name}: u32 = {number};\n")
        }
    }

    /// An import of either item of `pair`, as `name`.
    fn import(&mut self, modules: &[&str], name: &str, pair: &[&str]) -> String {
        let (module, original) = (self.choose(modules), self.choose(pair));
        if original == name {
            format!("use super::{module}::{name};\n")
        } else {
            format!("use super::{module}::{original} as {name};\n")
        }
    }

    /// Imports of every name, by a glob or one by one.
    fn all_imported(&mut self, visibility: &str, modules: &[&str]) -> String {
        if self.rng.one_in(2) {
            return format!("{visibility}use super::{}::*;\n", self.choose(modules));
        }
        self.each_name(|g, name, pair| format!("{visibility}{}", g.import(modules, name, pair)))
    }

    /// Blocks inside each other, each of which uses the names.
    fn nested_scopes(&mut self, depth: usize) -> String {
        if depth == 0 {
            return "x".into();
        }
        let mut shadows = self.each_name(|g, name, pair| match g.rng.below(6) {
            0 => g.item("", name),
            1 | 2 => g.import(&MODULES, name, pair),
            _ => String::new(),
        });
        if self.rng.one_in(3) {
            shadows += &format!("use super::{} as source;\n", self.rng.pick(&MODULES));
        }
        let inner = self.nested_scopes(depth - 1);
        let variable = self.rng.pick(&["let gain = |x| gain(x) + 1;\n", "", ""]);
        let (function, constant) = (self.rng.pick(&NAMES[0]), self.rng.pick(&NAMES[1]));
        format!(
            "{{\n{shadows}let x = {inner};\n{variable}{function}(source::gain(x) ^ {constant}) + source::STEP\n}}"
        )
    }
}
