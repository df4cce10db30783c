//! Patterns, and the constructs that test them.

use crate::control::Value;
use crate::scope::{Generator, Mode, Var};
use crate::ty::Ty;

/// What patterns are matched against.
pub struct Scrutinee {
    pub code: String,
    ty: Ty,
    firm: bool,
    binding: Binding,
}

#[derive(Clone, Copy, PartialEq)]
enum Binding {
    Copy,
    /// By a reference that is mutable or not: with `ref`, or through a reference to the whole.
    Reference {
        mutable: bool,
        explicit: bool,
    },
}

/// The state while one pattern is written.
struct Pattern {
    firm: bool,
    binding: Binding,
    refutable: bool,
    /// Whether it may bind variables here.
    binds: bool,
    vars: Vec<Var>,
}

impl Generator {
    /// What is borrowed for it stays so until the scope ends.
    pub fn scrutinee(&mut self) -> Scrutinee {
        let (mutable, explicit) = (self.rng.one_in(2), self.rng.one_in(3));
        let usable = |var: &Var| (var.writable || !mutable) && !var.name.starts_with('K');
        if let Some(place) = self
            .rng
            .one_in(2)
            .then(|| self.place(&usable, &|ty| !ty.parts().is_empty()))
            .flatten()
        {
            self.freeze(&place.code);
            if mutable {
                self.hide(&place.root.name);
            }
            let borrow = if explicit {
                ""
            } else {
                ["&", "&mut "][usize::from(mutable)]
            };
            let binding = Binding::Reference { mutable, explicit };
            return Scrutinee {
                code: format!("{borrow}{}", place.code),
                ty: place.ty,
                firm: place.root.firm,
                binding,
            };
        }
        let ty = self.small_ty();
        let firm = !self.rng.one_in(3);
        let code = if ty.is_int() && self.rng.one_in(2) {
            format!(
                "({} % 8)",
                self.expr(&ty, if firm { Mode::Firm } else { Mode::Loose })
            )
        } else {
            self.expr(&ty, if firm { Mode::Firm } else { Mode::Loose })
        };
        Scrutinee {
            code,
            ty,
            firm,
            binding: Binding::Copy,
        }
    }

    pub fn matching(&mut self, value: Value) -> String {
        let scrutinee = self.scrutinee();
        let count = if self.rng.one_in(40) {
            13
        } else {
            1 + self.rng.below(2)
        };
        let arms: String = (0..count)
            .map(|_| self.scoped(|g| g.arm(&scrutinee, value)))
            .collect();
        format!(
            "match {} {{\n{arms}_ => {}\n}}",
            scrutinee.code,
            self.block(value)
        )
    }

    fn arm(&mut self, scrutinee: &Scrutinee, value: Value) -> String {
        let (pattern, vars) = self.refutable(scrutinee);
        let start = self.scope.vars.len();
        let (pattern, guard) = self.guarded(scrutinee, pattern, &vars);
        self.scope.vars.extend(vars);
        format!("{pattern}{guard} => {}\n", self.block_after(start, value))
    }

    /// The pattern, which binds `vars`, and perhaps a guard for it.
    fn guarded(
        &mut self,
        scrutinee: &Scrutinee,
        mut pattern: String,
        vars: &[Var],
    ) -> (String, String) {
        if !self.rng.one_in(3) {
            return (pattern, String::new());
        }
        // The guard runs again for each further case that matches.
        if vars.is_empty() && self.rng.one_in(2) {
            let mut state = Pattern {
                firm: scrutinee.firm,
                binding: scrutinee.binding,
                refutable: true,
                binds: false,
                vars: Vec::new(),
            };
            pattern += &format!(" | {}", self.pattern(&scrutinee.ty, &mut state));
        }
        let guard = self.scoped(|g| {
            g.freeze(&scrutinee.code);
            g.scope.vars.extend(vars.iter().map(|var| Var {
                writable: false,
                borrowed: true,
                ..var.clone()
            }));
            let test = g.expr(&Ty::Bool, Mode::Told);
            if g.scope.traced {
                format!(" if see({test}, h)")
            } else {
                format!(" if {test}")
            }
        });
        (pattern, guard)
    }

    pub fn matches_macro(&mut self) -> String {
        let scrutinee = self.scrutinee();
        let (pattern, vars) = self.refutable(&scrutinee);
        let (pattern, guard) = self.guarded(&scrutinee, pattern, &vars);
        format!("matches!({}, {pattern}{guard})", scrutinee.code)
    }

    pub fn let_else(&mut self) -> Option<String> {
        let jump = self.scoped(Self::jump)?;
        let ty = self.small_ty().option();
        let scrutinee = Scrutinee {
            code: self.expr(&ty, Mode::Firm),
            ty,
            firm: true,
            binding: Binding::Copy,
        };
        let (pattern, vars) = self.refutable(&scrutinee);
        self.scope.vars.extend(vars);
        Some(format!(
            "let ({pattern}) = {} else {{ {jump} }};",
            scrutinee.code
        ))
    }

    pub fn irrefutable(&mut self, ty: &Ty, firm: bool) -> (String, Vec<Var>) {
        let mut state = Pattern {
            firm,
            binding: Binding::Copy,
            refutable: false,
            binds: true,
            vars: Vec::new(),
        };
        (self.pattern(ty, &mut state), state.vars)
    }

    pub fn refutable(&mut self, scrutinee: &Scrutinee) -> (String, Vec<Var>) {
        let Scrutinee {
            ty,
            firm,
            binding,
            code: _,
        } = scrutinee;
        let mut state = Pattern {
            firm: *firm,
            binding: *binding,
            refutable: true,
            binds: true,
            vars: Vec::new(),
        };
        if ty.parts().is_empty() || !self.rng.one_in(4) {
            return (self.shape(ty, &mut state, &mut Self::pattern), state.vars);
        }
        // Alternatives that bind one variable, each wherever it finds the type.
        let mut target = self.choose(ty.parts());
        while !target.parts().is_empty() && self.rng.one_in(2) {
            target = self.choose(target.parts());
        }
        let binder = self.bind(&target, &mut state);
        state.binds = false;
        let cases: Vec<_> = (0..2)
            .map(|_| self.binding_once(ty, &target, &binder, &mut state))
            .collect();
        (cases.join(" | "), state.vars)
    }

    /// A pattern that has `binder` once, at a `target` inside `ty`.
    fn binding_once(&mut self, ty: &Ty, target: &Ty, binder: &str, state: &mut Pattern) -> String {
        if ty == target {
            return binder.into();
        }
        loop {
            let mut bound = false;
            let pattern = self.shape(ty, state, &mut |g, part, state| {
                if !bound && part.holds(&|found| found == target) && g.rng.one_in(2) {
                    bound = true;
                    return g.binding_once(part, target, binder, state);
                }
                g.pattern(part, state)
            });
            if bound {
                return pattern;
            }
        }
    }

    fn bind(&mut self, ty: &Ty, state: &mut Pattern) -> String {
        let name = self.name("v");
        let (keyword, var) = match state.binding {
            Binding::Copy if self.rng.one_in(2) => ("mut ", Var::new(&name, ty, state.firm, true)),
            Binding::Copy => ("", Var::new(&name, ty, state.firm, false)),
            Binding::Reference { mutable, explicit } => {
                let keyword = if explicit {
                    ["ref ", "ref mut "][usize::from(mutable)]
                } else {
                    ""
                };
                (keyword, Var::new(&name, ty, state.firm, mutable).by_ref())
            }
        };
        state.vars.push(var);
        format!("{keyword}{name}")
    }

    fn pattern(&mut self, ty: &Ty, state: &mut Pattern) -> String {
        let has_shape = state.refutable
            || matches!(
                ty,
                Ty::Tuple(_) | Ty::Array(..) | Ty::Pair(_) | Ty::Vector(..)
            );
        match self.rng.below(10) {
            0 if state.refutable => "_".into(),
            1 if has_shape && state.binds && state.binding == Binding::Copy => {
                format!(
                    "{} @ {}",
                    self.bind(ty, state),
                    self.shape(ty, state, &mut Self::pattern)
                )
            }
            2 if state.refutable => {
                let binds = std::mem::replace(&mut state.binds, false);
                let cases = [(); 2].map(|()| self.shape(ty, state, &mut Self::pattern));
                state.binds = binds;
                format!("({})", cases.join(" | "))
            }
            3..=5 if has_shape && (!ty.is_number() || self.rng.one_in(2)) => {
                self.shape(ty, state, &mut Self::pattern)
            }
            _ if state.binds => self.bind(ty, state),
            _ => "_".into(),
        }
    }

    /// A pattern that looks inside `ty`, with what `part` writes for each part that it names.
    fn shape(
        &mut self,
        ty: &Ty,
        state: &mut Pattern,
        part: &mut dyn FnMut(&mut Self, &Ty, &mut Pattern) -> String,
    ) -> String {
        let parts = ty.parts();
        let choice = self.rng.below(5);
        let mut list = |g: &mut Self, types: &[Ty]| {
            types
                .iter()
                .map(|ty| part(g, ty, state))
                .collect::<Vec<_>>()
                .join(", ")
        };
        match (ty, choice) {
            (Ty::Int(_) | Ty::Float(_), _) => self.number_pattern(ty),
            (Ty::Half(_), _) => "_".into(),
            (Ty::Bool | Ty::Ordering | Ty::Level, _) => self.literal(ty, Mode::Told),
            (Ty::Tuple(_), 0) => format!("(.., {})", list(self, &parts[1..])),
            (Ty::Tuple(_), _) => format!("({})", list(self, parts)),
            (Ty::Array(_, len), 0..=2) if *len < 4 => {
                format!("[{}]", list(self, &vec![parts[0].clone(); *len]))
            }
            (Ty::Vector(_, len), _) => {
                format!("Vector([{}])", list(self, &vec![parts[0].clone(); *len]))
            }
            (Ty::Slice(_), 0) => format!("[{}, {}]", list(self, parts), list(self, parts)),
            (Ty::Array(..) | Ty::Slice(_), _) => {
                let end = list(self, parts);
                let rest = match ty {
                    Ty::Array(element, len @ 2..) if state.binds && *len < 8 => {
                        self.bind(&Ty::Array(element.clone(), len - 1), state) + " @ .."
                    }
                    Ty::Slice(_) if state.binds => self.bind(ty, state) + " @ ..",
                    _ => "..".into(),
                };
                if self.rng.one_in(2) {
                    format!("[{end}, {rest}]")
                } else {
                    format!("[{rest}, {end}]")
                }
            }
            (Ty::Option(_), 0) => "None".into(),
            (Ty::Option(_), _) => format!("Some({})", list(self, parts)),
            (Ty::Pair(_), 0) => format!("Pair {{ second: {}, .. }}", list(self, &parts[1..])),
            (Ty::Pair(_), _) => format!(
                "Pair {{ first: {}, second: {} }}",
                list(self, &parts[..1]),
                list(self, &parts[1..])
            ),
            (Ty::Either(_), 0) => "Either::Neither".into(),
            (Ty::Either(_), 1) => format!("Either::Left({})", list(self, &parts[..1])),
            (Ty::Either(_), 2) => format!("Either::Right {{ value: {} }}", list(self, &parts[1..])),
            (Ty::Either(_), _) => format!("Either::Both({})", list(self, parts)),
        }
    }

    fn number_pattern(&mut self, ty: &Ty) -> String {
        let low = self.rng.below(4) as i32 - if ty.is_signed() { 2 } else { 0 };
        let high = low + self.rng.pick(&[1, 2, 5, 100]);
        let [low, high] = [low, high].map(|end| {
            if ty.is_int() {
                end.to_string()
            } else {
                format!("{end}.0")
            }
        });
        match self.rng.below(7) {
            0 => format!("({low}..={high})"),
            1 => format!("({low}..{high})"),
            2 => format!("({high}..)"),
            3 => format!("(..={high})"),
            4 => format!("({low}..={ty}::MAX)"),
            5 => format!("({low} | {high})"),
            _ => low,
        }
    }
}
