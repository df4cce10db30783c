//! Expressions and places. Each is parenthesised as needed to be any operator's operand.

use crate::rules;
use crate::scope::{Generator, Kind, Mode, Var};
use crate::ty::{Ty, USIZE};

pub struct Place {
    pub code: String,
    pub ty: Ty,
    /// The variable that it is part of.
    pub root: Var,
}

/// Whether fields and indices lead from `ty` to a type that is `wanted`.
fn reaches(ty: &Ty, wanted: &dyn Fn(&Ty) -> bool) -> bool {
    match ty {
        _ if wanted(ty) => true,
        Ty::Option(_) | Ty::Either(_) => false,
        _ => ty.parts().iter().any(|part| reaches(part, wanted)),
    }
}

impl Generator {
    pub fn expr(&mut self, ty: &Ty, mode: Mode) -> String {
        if self.fuel == 0 || self.rng.one_in(6) {
            return self.leaf(ty, mode);
        }
        self.fuel -= 1;
        loop {
            if let Some(code) = self.scoped(|g| g.compound(ty, mode)) {
                return code;
            }
        }
    }

    fn compound(&mut self, ty: &Ty, mode: Mode) -> Option<String> {
        match self.rng.below(30) {
            0..=2 => self.control(ty, mode),
            3..=4 => self.logged(|g| g.consumed(ty)),
            5..=6 => self.call(Some(ty)),
            7 => self.template(rules::ANY, ty, mode),
            8..=10 => self.template(rules::THROUGH, ty, mode),
            11 if mode == Mode::Told && ty.has_default() && self.rng.one_in(3) => {
                Some("Default::default()".into())
            }
            11 if mode == Mode::Told && ty.is_number() => {
                let from = self.number_ty();
                Some(format!("({} as _)", self.expr(&from, Mode::Firm)))
            }
            12 if ty.is_number() => Some(self.literal_cast(ty)),
            20 => self.template(rules::BORROWING, ty, mode),
            22 => self.template(rules::VIEWS, ty, mode),
            21 if ty.is_int() => self.template(rules::INFERRED, ty, mode),
            13 if ty.is_number() => self.conversion(ty, mode),
            14..=19 if !ty.parts().is_empty() => {
                Some(self.construct(ty, &mut |g, part| g.expr(part, mode)))
            }
            _ => {
                let table = self.choose_any(&rules::of(ty))?;
                self.template(table, ty, mode)
            }
        }
    }

    pub fn leaf(&mut self, ty: &Ty, mode: Mode) -> String {
        if ty.is_number() && self.rng.one_in(4) {
            return self.literal(ty, mode);
        }
        let usable = |var: &Var| var.firm || mode != Mode::Firm;
        if let Some(place) = self.place(&usable, &|found| found == ty) {
            return place.code;
        }
        if !ty.parts().is_empty() {
            return self.construct(ty, &mut |g, part| g.leaf(part, mode));
        }
        match (self.place(&|_| true, &Ty::is_number), ty) {
            (Some(place), Ty::Bool) => format!(
                "({} > {})",
                place.code,
                self.literal(&place.ty, Mode::Loose)
            ),
            (Some(place), Ty::Int(_) | Ty::Float(_)) => format!("({} as {ty})", place.code),
            (Some(place), Ty::Half(_)) => format!("{ty}::from_f32({} as f32)", place.code),
            (Some(place), Ty::Level) => format!("Level::of({} as u8)", place.code),
            _ => self.literal(ty, mode),
        }
    }

    /// A lossless conversion to a number.
    fn conversion(&mut self, to: &Ty, mode: Mode) -> Option<String> {
        let from = self.any_number();
        let sized = [&from, to]
            .iter()
            .all(|ty| !ty.to_string().ends_with("size"));
        let widens = sized
            && from.bits() < to.bits()
            && (to.is_signed() || !from.is_signed())
            && (from.is_int() || !to.is_int());
        let value = self.expr(if widens { &from } else { &Ty::Bool }, Mode::Firm);
        Some(if mode == Mode::Told {
            format!("{value}.into()")
        } else {
            format!("{to}::from({value})")
        })
    }

    /// A call of a nested function or a named closure.
    pub fn call(&mut self, output: Option<&Ty>) -> Option<String> {
        let functions = self.scope.vars.iter().filter_map(|var| match &var.kind {
            Kind::Function(f)
                if output.is_none_or(|ty| *ty == f.output) && (var.writable || !f.mutates) =>
            {
                Some((var.name.clone(), f.clone()))
            }
            _ => None,
        });
        let functions: Vec<_> = functions.filter(|_| self.scope.traced).collect();
        let (name, function) = self.choose_any(&functions)?;
        let args: String = self.scoped(|g| {
            g.freeze(&name);
            let mut args = Vec::from_iter(function.depth.map(String::from));
            args.extend(function.inputs.iter().map(|ty| g.expr(ty, Mode::Told)));
            args.extend(
                (function.borrows.as_ref()).map(|(ty, is_mutable)| g.lend(ty, *is_mutable)),
            );
            args.into_iter().map(|arg| arg + ", ").collect()
        });
        Some(format!("{name}({args}h)"))
    }

    /// A part of a `usable` variable, whose type is `wanted`.
    pub fn place(
        &mut self,
        usable: &dyn Fn(&Var) -> bool,
        wanted: &dyn Fn(&Ty) -> bool,
    ) -> Option<Place> {
        let roots = self
            .values()
            .filter(|(var, ty)| usable(var) && reaches(ty, wanted));
        let roots: Vec<_> = roots.map(|(var, ty)| (var.clone(), ty.clone())).collect();
        // The later of two, since inner variables are the more interesting.
        let at = (0..2).map(|_| self.rng.below(roots.len().max(1))).max()?;
        let (root, mut ty) = roots.get(at)?.clone();
        let mut code = root.path.clone();
        loop {
            let parts: Vec<_> = (0..ty.parts().len())
                .filter(|at| reaches(&ty.parts()[*at], wanted))
                .collect();
            let is_enum = matches!(ty, Ty::Option(_) | Ty::Either(_));
            if wanted(&ty) && (parts.is_empty() || is_enum || self.rng.one_in(2)) {
                return Some(Place { code, ty, root });
            }
            if code == format!("(*{})", root.name) && !self.rng.one_in(4) {
                code.clone_from(&root.name);
            }
            let at = self.choose(&parts);
            code = match &ty {
                Ty::Array(..) | Ty::Slice(_) if root.firm && self.rng.one_in(6) => {
                    format!("{code}[At({})]", self.overloaded_index(&root, "5"))
                }
                Ty::Array(_, len) => format!("{code}[{}]", self.index(&root, &len.to_string())),
                Ty::Vector(_, len) if root.firm && self.rng.one_in(2) => {
                    format!("{code}[{}]", self.overloaded_index(&root, &len.to_string()))
                }
                Ty::Vector(_, len) => format!("{code}.0[{}]", self.index(&root, &len.to_string())),
                Ty::Slice(_) => format!("{code}[{}]", self.index(&root, &format!("{code}.len()"))),
                Ty::Pair(_) => format!("{code}.{}", ["first", "second"][at]),
                _ => format!("{code}.{at}"),
            };
            ty = ty.parts()[at].clone();
        }
    }

    /// An index into a part of `root`, nearly always less than `len`.
    pub fn index(&mut self, root: &Var, len: &str) -> String {
        if self.rng.one_in(3) {
            return self.rng.below(len.parse().unwrap_or(1)).to_string();
        }
        let index = self.scoped(|g| {
            if !root.is_plain() || g.fuel == 0 {
                g.hide(&root.name);
            }
            g.expr(&USIZE, Mode::Loose)
        });
        if self.rng.one_in(60) {
            format!("{index} % ({len} + 1)")
        } else {
            format!("{index} % {len}")
        }
    }

    /// The same for a call of `Index`, which has borrowed `root` by then.
    fn overloaded_index(&mut self, root: &Var, len: &str) -> String {
        self.scoped(|g| {
            g.hide(&root.name);
            g.index(root, len)
        })
    }

    pub fn writable_place(&mut self, wanted: &dyn Fn(&Ty) -> bool) -> Option<Place> {
        self.place(&|var| var.writable, &|ty| {
            !matches!(ty, Ty::Slice(_)) && wanted(ty)
        })
    }

    /// An array or a slice, and its elements' type. It stays borrowed until the scope ends.
    pub fn sequence(&mut self, element: Option<&Ty>, mutable: bool) -> Option<(String, Ty)> {
        let wanted = |ty: &Ty| matches!(ty, Ty::Array(found, _) | Ty::Slice(found) if element.is_none_or(|ty| *ty == **found));
        let (code, element) =
            match self.place(&|var| var.firm && (var.writable || !mutable), &wanted) {
                Some(place) if mutable => {
                    self.hide(&place.root.name);
                    (place.code, place.ty.parts()[0].clone())
                }
                Some(place) => (place.code, place.ty.parts()[0].clone()),
                None if mutable => return None,
                None => {
                    let element = element.cloned().unwrap_or_else(|| self.number_ty());
                    let array = Ty::Array(element.clone().into(), 2 + self.rng.below(2));
                    (self.leaf(&array, Mode::Firm), element)
                }
            };
        self.freeze(&code);
        Some((code, element))
    }
}
