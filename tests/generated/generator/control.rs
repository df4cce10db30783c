//! Branches, loops and jumps. Every loop ends within a few iterations.

use crate::scope::{Generator, Label, Mode, Var};
use crate::ty::Ty;

/// The type and mode of a block's value, or `None` for a statement.
pub type Value<'a> = Option<(&'a Ty, Mode)>;

impl Generator {
    /// An expression that has blocks or jumps in it.
    pub fn control(&mut self, ty: &Ty, mode: Mode) -> Option<String> {
        let value = Some((ty, mode));
        let code = match self.rng.below(12) {
            0..=2 => self.conditional(value),
            3..=5 => self.matching(value),
            6..=7 => {
                let effect = self.assignment()?;
                let value = self.expr(ty, mode);
                format!("{{ {effect} {value} }}")
            }
            8 => self.labelled(value),
            9 => self.counted_loop(value),
            10 if matches!(self.scope.output, Some(Ty::Option(_))) => {
                self.expr(&ty.option(), Mode::Firm) + "?"
            }
            10 => {
                let jump = self.jump()?;
                let test = self.expr(&Ty::Bool, Mode::Told);
                format!("if {test} {{ {} }} else {{ {jump} }}", self.expr(ty, mode))
            }
            _ if *ty == Ty::Bool => self.matches_macro(),
            _ => self.block(value),
        };
        Some(format!("({code})"))
    }

    pub fn conditional(&mut self, value: Value) -> String {
        let first = self.scoped(|g| {
            let (test, bound) = g.condition();
            format!(
                "if {test} {}",
                g.block_after(g.scope.vars.len() - bound, value)
            )
        });
        match self.rng.below(5) {
            0 => format!("{first} else {}", self.conditional(value)),
            1 | 2 if value.is_none() => first,
            _ => format!("{first} else {}", self.block(value)),
        }
    }

    /// A condition, and the number of variables that it declares.
    fn condition(&mut self) -> (String, usize) {
        if !self.rng.one_in(3) {
            return (self.expr(&Ty::Bool, Mode::Told), 0);
        }
        let scrutinee = self.scrutinee();
        let (pattern, vars) = self.refutable(&scrutinee);
        let bound = vars.len();
        self.scope.vars.extend(vars);
        let chained = if self.rng.one_in(3) {
            format!(" && {}", self.expr(&Ty::Bool, Mode::Told))
        } else {
            String::new()
        };
        (
            format!("let {pattern} = {}{chained}", scrutinee.code),
            bound,
        )
    }

    pub fn labelled(&mut self, value: Value) -> String {
        let name = self.enter(false, value);
        let value = value.map(|(ty, mode)| {
            (
                ty,
                if mode == Mode::Told {
                    Mode::Loose
                } else {
                    mode
                },
            )
        });
        let test = self.expr(&Ty::Bool, Mode::Told);
        let jump = self.break_to(&name, value.map(|(ty, _)| ty));
        format!(
            "{name}: {{\nif {test} {{ {jump}; }}\n{}\n}}",
            self.block(value)
        )
    }

    /// Makes a new label the innermost one.
    fn enter(&mut self, is_loop: bool, value: Value) -> String {
        let name = self.name("'l");
        self.scope.labels.push(Label {
            name: name.clone(),
            is_loop,
            value: value.map(|(ty, _)| ty.clone()),
        });
        self.scope.bare_jumps = is_loop;
        name
    }

    /// A `loop` or a `while`, in a block that declares its counter.
    pub fn counted_loop(&mut self, value: Value) -> String {
        let counter = self.name("n");
        let ty = self.int_ty();
        let iterations = 1 + self.rng.below(4);
        self.scope.vars.push(Var {
            borrowed: true,
            ..Var::new(&counter, &ty, false, false)
        });
        let start = format!("{{\nlet mut {counter} = 0;\n");
        if value.is_none() && !self.rng.one_in(3) {
            self.scope.bare_jumps = false;
            let (test, bound) = self.condition();
            let label = self.enter(true, None);
            let body = self.block_after(self.scope.vars.len() - bound, None);
            return format!(
                "{start}{label}: while {counter} < {iterations} && {test} {{\n{counter} += 1;\n{body}\n}}\n}}"
            );
        }
        self.scope.bare_jumps = false;
        let last = value.map_or(String::new(), |(ty, _)| self.expr(ty, Mode::Firm));
        let label = self.enter(true, value);
        let body = self.block(None);
        format!(
            "{start}{label}: loop {{\n{counter} += 1;\nif {counter} > {iterations} {{ break {last}; }}\n{body}\n}}\n}}"
        )
    }

    pub fn for_loop(&mut self) -> Option<String> {
        let (pattern, items, bound) = self.items()?;
        let label = self.enter(true, None);
        let body = self.block_after(self.scope.vars.len() - bound, None);
        Some(format!("{label}: for {pattern} in {items} {body}"))
    }

    fn break_to(&mut self, label: &str, value: Option<&Ty>) -> String {
        format!(
            "break {label} {}",
            value.map_or(String::new(), |ty| self.expr(ty, Mode::Loose))
        )
    }

    /// A `break`, a `continue` or a `return`.
    pub fn jump(&mut self) -> Option<String> {
        let Some(label) = self
            .choose_any(&self.scope.labels.clone())
            .filter(|_| !self.rng.one_in(8))
        else {
            let output = self.scope.output.clone().filter(|_| self.rng.one_in(3))?;
            return Some(format!("return {}", self.expr(&output, Mode::Told)));
        };
        let is_bare = self.scope.bare_jumps && self.scope.labels.last()?.name == label.name;
        let name = if is_bare { "" } else { &label.name };
        Some(if label.is_loop && self.rng.one_in(2) {
            format!("continue {name}")
        } else {
            self.break_to(name, label.value.as_ref())
        })
    }
}
