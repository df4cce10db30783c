//! Closures and nested functions.

use crate::scope::{Function, Generator, Kind, Mode, Scope, Var};
use crate::ty::Ty;

impl Generator {
    /// A closure to pass as an argument. Each input is a type, and the references around it.
    pub fn closure(&mut self, inputs: &[(Ty, usize)], output: &Ty, effects: bool) -> String {
        self.scoped(|g| {
            if !effects {
                g.purify();
            }
            (g.scope.labels, g.scope.output) = (Vec::new(), None);
            let params: Vec<_> = inputs
                .iter()
                .map(|(ty, references)| g.parameter(ty, *references))
                .collect();
            format!("|{}| {}", params.join(", "), g.expr(output, Mode::Firm))
        })
    }

    /// A closure for an iterator's stage. Several stages cannot all borrow `h`, so it may hash its
    /// arguments and whatever else it sees in a log of its own, which [`Self::logged`] declares.
    pub fn stage(&mut self, input: (Ty, usize), output: &Ty) -> String {
        if !self.scope.traced || self.rng.one_in(2) {
            return self.closure(&[input], output, false);
        }
        let log = self.name("t");
        self.scope.logs.push(log.clone());
        self.scoped(|g| {
            g.purify();
            g.scope.traced = true;
            let start = g.scope.vars.len();
            let param = g.parameter(&input.0, input.1);
            let seen = g.observe_from(start);
            let value = g.expr(output, Mode::Firm);
            format!("|{param}| {{\nlet h = &mut {log};\nmix(1, h);\n{seen}{value}\n}}")
        })
    }

    /// The expression or statement that `write` gives, with the logs of its stages declared before it
    /// and observed after it.
    pub fn logged(&mut self, write: impl FnOnce(&mut Self) -> Option<String>) -> Option<String> {
        let outer = std::mem::take(&mut self.scope.logs);
        let code = write(self);
        let logs = std::mem::replace(&mut self.scope.logs, outer);
        let code = code?;
        if logs.is_empty() {
            return Some(code);
        }
        let each = |line: fn(&String) -> String| logs.iter().map(line).collect::<String>();
        let before = each(|log| format!("let mut {log} = 1;\n"));
        let after = each(|log| format!("mix({log}, h);\n"));
        Some(format!(
            "({{\n{before}let result = {code};\n{after}result\n}})"
        ))
    }

    /// Declares the variables of a pattern for a `ty` behind some references.
    pub fn parameter(&mut self, ty: &Ty, references: usize) -> String {
        if references > 0 && self.rng.one_in(2) {
            let name = self.name("v");
            self.scope
                .vars
                .push(Var::new(&name, ty, true, false).by_ref());
            return "&".repeat(references - 1) + &name;
        }
        let (pattern, vars) = self.irrefutable(ty, true);
        self.scope.vars.extend(vars);
        match references {
            0 => pattern,
            _ => format!("{}({pattern})", "&".repeat(references)),
        }
    }

    /// The parameters and the body of a function, which sees what is in scope.
    pub fn definition(&mut self, function: &Function) -> (String, String) {
        let start = self.scope.vars.len();
        (self.scope.labels, self.scope.repointings) = (Vec::new(), Vec::new());
        (self.scope.output, self.scope.traced) = (Some(function.output.clone()), true);
        let params: String = function
            .inputs
            .iter()
            .map(|ty| format!("{}: {ty}, ", self.parameter(ty, 0)))
            .collect();
        let body = self.block_after(start, Some((&function.output, Mode::Told)));
        (params + "h: &mut u64", body)
    }

    /// A block that declares a function or a closure, and calls it.
    pub fn with_function(&mut self) -> Option<String> {
        let inputs = (0..self.rng.below(3)).map(|_| self.small_ty()).collect();
        let is_closure = !self.rng.one_in(3);
        let output = self.small_ty();
        let function = Function {
            inputs,
            output: output.clone(),
            is_closure,
            mutates: is_closure && !self.rng.one_in(3),
            borrows: None,
            depth: None,
        };
        let name = self.name("f");
        let moves = self.rng.one_in(2);
        let (params, body) = self.scoped(|g| {
            if !is_closure {
                g.scope = Scope::default();
            } else if !function.mutates {
                g.purify();
            }
            if moves {
                g.scope.vars.retain(|var| {
                    var.is_plain() && !matches!(&var.kind, Kind::Function(f) if f.is_closure)
                });
            }
            g.definition(&function)
        });
        let declaration = match (is_closure, moves) {
            (false, _) => format!("fn {name}({params}) -> {output} {body}"),
            (true, true) => format!("let mut {name} = move |{params}| -> {output} {body};"),
            (true, false) => {
                if function.mutates {
                    self.hide(&body)
                } else {
                    self.freeze(&body)
                }
                format!("let mut {name} = |{params}| -> {output} {body};")
            }
        };
        self.call_twice(&declaration, &name, function)
    }

    /// A block in which `declaration` is followed by two calls of what it declares.
    pub fn call_twice(
        &mut self,
        declaration: &str,
        name: &str,
        function: Function,
    ) -> Option<String> {
        let output = function.output.clone();
        self.scope.vars.push(function.named(name));
        let first = self.call(Some(&output))?;
        let between = self.block(None);
        let second = self.call(Some(&output))?;
        Some(format!(
            "{{\n{declaration}\nsee({first}, h);\n{between}\nsee({second}, h);\n}}"
        ))
    }
}
