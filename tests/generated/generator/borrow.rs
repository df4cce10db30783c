//! Blocks in which references are chosen at run time, pointed elsewhere and swapped.

use crate::expr::Place;
use crate::scope::{Generator, Mode, Var};
use crate::ty::Ty;

impl Generator {
    pub fn with_references(&mut self) -> Option<String> {
        let mutable = !self.rng.one_in(3);
        let slices = self.rng.one_in(3);
        let ty = if slices {
            Ty::Slice(self.number_ty().into())
        } else {
            self.small_ty()
        };
        let mut code = String::new();
        let mut roots = Vec::new();
        let targets: Vec<_> = (0..3)
            .map(|_| self.target(&ty, mutable, &mut code, &mut roots))
            .collect();
        let [a, b, c] = &targets[..] else { return None };
        let (first, second) = (self.name("r"), self.name("r"));
        let test = self.scoped(|g| {
            g.purify();
            g.expr(&Ty::Bool, Mode::Firm)
        });
        self.freeze(&test);
        let var = |name: &str, path: String| Var {
            path,
            ..Var::new(name, &ty, true, mutable)
        };
        let mut vars = vec![var(&first, format!("(*{first})"))];
        let mut moves = Vec::new();
        match self.rng.below(6) {
            0 => {
                code += &format!("let mut {first} = if {test} {{ {a} }} else {{ {b} }};\n");
                moves.extend([
                    format!("{first} = {c};"),
                    format!("if {test} {{ {first} = {b}; }} else {{ {first} = {a}; }}"),
                ]);
            }
            1 => {
                code += &format!("let mut {first} = [{a}, {b}, {c}];\n");
                vars = vec![var(&first, format!("(*{first}[{test} as usize])"))];
                moves.extend([
                    format!("{first}.swap({test} as usize, 2);"),
                    format!("{first}.reverse();"),
                ]);
            }
            2 => {
                code +=
                    &format!("let mut {first} = Pair {{ first: {a}, second: ({b}, {test}) }};\n");
                vars = vec![
                    var(&first, format!("(*{first}.first)")),
                    var(&first, format!("(*{first}.second.0)")),
                ];
                moves.push(format!(
                    "core::mem::swap(&mut {first}.first, &mut {first}.second.0);"
                ));
            }
            3 => code += &format!("let mut {first} = {test}.then_some({a}).unwrap_or({b});\n"),
            _ => {
                code +=
                    &format!("let (mut {first}, mut {second}) = ({a}, pick({test}, {b}, {c}));\n");
                vars.push(var(&second, format!("(*{second})")));
                moves.extend([
                    format!("core::mem::swap(&mut {first}, &mut {second});"),
                    format!("({first}, {second}) = ({second}, {first});"),
                ]);
            }
        }
        if slices && vars[0].path == format!("(*{first})") {
            let borrow = if mutable { "&mut " } else { "&" };
            moves.push(format!(
                "if {first}.len() > 1 {{ {first} = {borrow}{first}[1..]; }}"
            ));
        }
        let start = self.scope.vars.len();
        self.scope.vars.extend(vars);
        self.scope.repointings.extend(moves.clone());
        let step = self.choose_any(&moves).unwrap_or_default();
        let step = match self.scope.vars.last() {
            // The index points the reference elsewhere, before the reference is followed.
            Some(Var { path, .. })
                if matches!(ty, Ty::Slice(_) | Ty::Array(..)) && self.rng.one_in(2) =>
            {
                let element = format!("{path}[{{ {step} {path}.len() - 1 }}]");
                if mutable && self.rng.one_in(2) {
                    format!("{element} = {path}[0];")
                } else {
                    self.observe(&element)
                }
            }
            // The closure borrows what the reference points to, and not the reference.
            Some(Var { path, .. })
                if !mutable && !path.contains('[') && self.scope.traced && self.rng.one_in(2) =>
            {
                let read = if slices {
                    format!("{path}[0]")
                } else {
                    path.clone()
                };
                format!("{{ let peek = || {read}; {step} see(peek(), h); }}")
            }
            _ => step,
        };
        let body = self.block_after(start, None);
        let after = self.observe_from(start) + &self.observe_vars(&roots);
        self.scope.bare_jumps = false;
        Some(match self.rng.below(3) {
            0 => format!("{{\n{code}{body}\n{step}\n{after}}}"),
            _ if body.contains("break") || body.contains("continue") => {
                format!("{{\n{code}{step}\n{body}\n{after}}}")
            }
            _ => {
                format!("{{\n{code}for _ in 0..2 + {test} as u8 {{\n{body}\n{step}\n}}\n{after}}}")
            }
        })
    }

    /// A reference to a `ty`, which may be written many times. Its variable stays borrowed; if it
    /// is a new one, it is declared in `code` and added to `roots`.
    fn target(
        &mut self,
        ty: &Ty,
        mutable: bool,
        code: &mut String,
        roots: &mut Vec<Var>,
    ) -> String {
        let wanted = |found: &Ty| match (ty, found) {
            (Ty::Slice(element), Ty::Array(other, _)) => element == other,
            _ => ty == found,
        };
        let fuel = std::mem::take(&mut self.fuel);
        let place = self.place(
            &|var| var.firm && (var.writable || !mutable) && !var.name.starts_with('K'),
            &wanted,
        );
        self.fuel = fuel;
        let place = place.unwrap_or_else(|| {
            let ty = match ty {
                Ty::Slice(element) => Ty::Array(element.clone(), 2 + self.rng.below(3)),
                _ => ty.clone(),
            };
            let root = Var::new(&self.name("v"), &ty, true, mutable);
            *code += &format!(
                "let {}{} = {};\n",
                if mutable { "mut " } else { "" },
                root.name,
                self.leaf(&ty, Mode::Firm)
            );
            roots.push(root.clone());
            Place {
                code: root.name.clone(),
                ty,
                root,
            }
        });
        self.freeze(&place.code);
        if mutable {
            self.hide(&place.code);
        }
        let range = match place.ty {
            Ty::Array(_, len) if *ty != place.ty => {
                let at = self.rng.below(len);
                self.choose(&[
                    "[..]".into(),
                    format!("[{at}..]"),
                    format!("[..={at}]"),
                    format!("[{at}..{len}]"),
                ])
            }
            _ => String::new(),
        };
        format!(
            "&{}{}{range}",
            if mutable { "mut " } else { "" },
            place.code
        )
    }
}
