//! Statements and blocks. A block *observes* its variables before it ends: it feeds them to the hash.

use crate::control::Value;
use crate::rules;
use crate::scope::{Generator, Mode, Var};
use crate::ty::Ty;

impl Generator {
    pub fn block(&mut self, value: Value) -> String {
        self.block_after(self.scope.vars.len(), value)
    }

    /// A block that also observes the variables after the first `start`.
    pub fn block_after(&mut self, start: usize, value: Value) -> String {
        let count = self.rng.below(2) + usize::from(value.is_none());
        self.block_of(count, start, value)
    }

    pub fn block_of(&mut self, count: usize, start: usize, value: Value) -> String {
        self.scoped(|g| {
            let outer: Vec<_> = g.scope.vars[..start]
                .iter()
                .map(|var| var.name.clone())
                .collect();
            let mut shadowed = Vec::new();
            let mut code: String = (0..count).map(|_| g.stmt(&mut shadowed) + "\n").collect();
            let is_own = |var: &&Var| !outer.contains(&var.name) || shadowed.contains(&var.name);
            code += &g.observe_vars(
                &g.scope
                    .vars
                    .iter()
                    .filter(is_own)
                    .cloned()
                    .collect::<Vec<_>>(),
            );
            let tail = value.map_or(String::new(), |(ty, mode)| g.expr(ty, mode));
            if code.is_empty() {
                format!("{{ {tail} }}")
            } else {
                format!("{{\n{code}{tail}\n}}")
            }
        })
    }

    fn stmt(&mut self, shadowed: &mut Vec<String>) -> String {
        if self.statements == 0 {
            return self
                .scoped(Self::repointing)
                .or_else(|| self.scoped(Self::assignment))
                .unwrap_or_default();
        }
        self.statements -= 1;
        self.fuel = self.fuel.max(1 + self.rng.below(4));
        loop {
            let code = match self.rng.below(10) {
                0..=2 => self.declaration(shadowed),
                _ => self.scoped(Self::action),
            };
            if let Some(code) = code {
                return code;
            }
        }
    }

    /// A statement that declares nothing.
    fn action(&mut self) -> Option<String> {
        match self.rng.below(41) {
            0..=4 => self.assignment(),
            5..=6 => Some(self.conditional(None)),
            7..=8 => Some(self.matching(None)),
            9..=10 => Some(self.counted_loop(None)),
            11..=13 => self.logged(Self::for_loop).map(|code| code + ";"),
            14 => Some(self.labelled(None)),
            15..=17 => {
                let jump = self.jump()?;
                Some(format!(
                    "if {} {{ {jump}; }}",
                    self.expr(&Ty::Bool, Mode::Told)
                ))
            }
            18..=20 => self.with_references(),
            21..=22 if self.scope.traced => self.with_function(),
            23..=26 => self.repointing(),
            27..=29 => {
                let ty = self.small_ty();
                self.template(rules::STATEMENTS, &ty, Mode::Told)
            }
            30 if self.rng.one_in(2) => {
                let ty = self.small_ty();
                self.template(rules::CHECKS, &ty, Mode::Told)
            }
            32 => self.logged(|g| Some(g.stepped())).map(|code| code + ";"),
            33 => {
                let ty = self.number_ty();
                self.template(rules::UPDATES, &ty, Mode::Told)
            }
            34..=37 => {
                let ty = self.int_ty();
                self.template(rules::ORDER, &ty, Mode::Told)
            }
            38..=39 if self.scope.traced => self.with_calls(),
            31 => self.destructuring_assignment(),
            _ => {
                let ty = self.small_ty();
                let value = self.expr(&ty, Mode::Loose);
                Some(self.observe(&value))
            }
        }
    }

    fn repointing(&mut self) -> Option<String> {
        self.choose_any(&self.scope.repointings.clone())
    }

    fn declaration(&mut self, shadowed: &mut Vec<String>) -> Option<String> {
        let ty = self.variable_ty();
        match self.rng.below(14) {
            0 => return self.let_else(),
            1 => {
                let name = self.name("K");
                let code = format!("const {name}: {ty} = {};", self.scoped(|g| g.constant(&ty)));
                self.scope.vars.push(Var {
                    borrowed: true,
                    ..Var::new(&name, &ty, true, false)
                });
                return Some(code);
            }
            _ => {}
        }
        let mode = self
            .rng
            .pick(&[Mode::Firm, Mode::Firm, Mode::Loose, Mode::Loose, Mode::Told]);
        let value = if mode == Mode::Loose && self.rng.one_in(3) {
            self.literal(&ty, mode)
        } else {
            self.expr(&ty, mode)
        };
        let written = if mode == Mode::Told {
            format!(": {ty}")
        } else {
            String::new()
        };
        if !ty.parts().is_empty() && self.rng.one_in(4) {
            let (pattern, vars) = self.irrefutable(&ty, mode != Mode::Loose);
            self.scope.vars.extend(vars);
            return Some(format!("let {pattern}{written} = {value};"));
        }
        let free: Vec<_> = self
            .values()
            .map(|(var, _)| var.clone())
            .filter(|var| var.is_plain() && !var.borrowed)
            .collect();
        let (name, before) = match self.choose_any(&free).filter(|_| self.rng.one_in(6)) {
            Some(old) => {
                self.hide(&old.name);
                shadowed.push(old.name.clone());
                (old.name.clone(), self.observe(&old.name))
            }
            None => (self.name("v"), String::new()),
        };
        let var = Var::new(&name, &ty, mode != Mode::Loose, !self.rng.one_in(4));
        let keyword = if var.writable { "let mut" } else { "let" };
        self.scope.vars.push(var);
        Some(format!("{before}{keyword} {name}{written} = {value};"))
    }

    pub fn assignment(&mut self) -> Option<String> {
        let place = self.writable_place(&|_| true)?;
        let operators: &[&str] = match place.ty {
            Ty::Int(_) => &["", "+", "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"],
            Ty::Float(_) => &["", "+", "-", "*", "/"],
            Ty::Bool => &["", "&", "|", "^"],
            Ty::Vector(..) | Ty::Half(_) if place.root.firm => &["", "+"],
            _ => &[""],
        };
        let operator = self.rng.pick(operators);
        let value = match operator {
            "" => self.expr(
                &place.ty,
                if place.root.firm {
                    Mode::Told
                } else {
                    Mode::Loose
                },
            ),
            "<<" | ">>" => {
                let ty = self.int_ty();
                self.expr(&ty, Mode::Loose)
            }
            "/" | "%" if place.ty.is_int() => self.expr(&place.ty, Mode::Loose) + " | 1",
            _ if matches!(place.ty, Ty::Vector(..) | Ty::Half(_)) => self.scoped(|g| {
                g.hide(&place.root.name);
                g.expr(&place.ty, Mode::Firm)
            }),
            _ => self.expr(&place.ty, Mode::Loose),
        };
        Some(format!("{} {operator}= {value};", place.code))
    }

    fn destructuring_assignment(&mut self) -> Option<String> {
        let first = self.writable_place(&|_| true)?;
        let second = self.writable_place(&|_| true)?;
        let a = first.code;
        let b = second.code;
        let types = [first.ty, second.ty];
        let (target, ty) = match self.rng.below(4) {
            0 if types[0] == types[1] => (
                format!("[{a}, .., {b}]"),
                Ty::Array(types[0].clone().into(), 3),
            ),
            1 => (
                format!("Pair {{ second: {b}, first: {a} }}"),
                Ty::Pair(types.into()),
            ),
            2 => (
                format!("({a}, _, {b})"),
                Ty::Tuple(vec![types[0].clone(), Ty::Bool, types[1].clone()]),
            ),
            _ => (format!("({a}, {b})"), Ty::Tuple(types.into())),
        };
        Some(format!("{target} = {};", self.expr(&ty, Mode::Loose)))
    }
}
