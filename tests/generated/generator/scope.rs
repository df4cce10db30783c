//! What is in scope at a point of a generated function, and what the borrow checker allows there.

use sarek_core::testing::Rng;

use crate::ty::Ty;

/// How much of an expression's type rustc has to know once it has seen the expression.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// The whole type, as for a method's receiver: `5u8`.
    Firm,
    /// The shape, as in `Some(5)`. Number types may come from later uses, or fall back to `i32` and `f64`.
    Loose,
    /// Nothing, since the context gives the expected type: `Default::default()`.
    Told,
}

#[derive(Clone)]
pub struct Var {
    pub name: String,
    /// The expression for its value, such as `(*r)` for a reference.
    pub path: String,
    pub kind: Kind,
    /// Whether rustc knows its whole type; see [`Mode::Firm`].
    pub firm: bool,
    pub writable: bool,
    /// Whether code that is already written needs it to stay as it is.
    pub borrowed: bool,
}

#[derive(Clone)]
pub enum Kind {
    Value(Ty),
    Function(Function),
}

#[derive(Clone)]
pub struct Function {
    pub inputs: Vec<Ty>,
    pub output: Ty,
    pub is_closure: bool,
    /// Whether a call changes what the closure has captured.
    pub mutates: bool,
    /// The type behind a last parameter, `r`, and whether that reference is mutable.
    pub borrows: Option<(Ty, bool)>,
    /// The first argument of a recursive function, which bounds its depth.
    pub depth: Option<&'static str>,
}

/// Somewhere that `break` can go.
#[derive(Clone)]
pub struct Label {
    pub name: String,
    pub is_loop: bool,
    pub value: Option<Ty>,
}

#[derive(Clone, Default)]
pub struct Scope {
    pub vars: Vec<Var>,
    pub labels: Vec<Label>,
    /// Whether `break` needs no label to leave the last of them.
    pub bare_jumps: bool,
    /// What `return` takes, where it is allowed.
    pub output: Option<Ty>,
    /// Whether `h`, the hash of all values seen, may be used.
    pub traced: bool,
    /// Statements that point references elsewhere.
    pub repointings: Vec<String>,
    /// The hashes that the closures of the current iterator chain keep; see [`Generator::logged`].
    pub logs: Vec<String>,
}

/// The state while one function is written.
pub struct Generator {
    pub rng: Rng,
    pub scope: Scope,
    pub favourites: Vec<Ty>,
    /// How many more compound expressions the current statement may have.
    pub fuel: usize,
    /// How many more statements the function may have.
    pub statements: usize,
    names: u32,
}

impl Var {
    pub fn new(name: &str, ty: &Ty, firm: bool, writable: bool) -> Self {
        Self {
            name: name.into(),
            path: name.into(),
            kind: Kind::Value(ty.clone()),
            firm,
            writable,
            borrowed: false,
        }
    }

    /// The same variable, which holds a reference to its value.
    pub fn by_ref(self) -> Self {
        Self {
            path: format!("(*{})", self.name),
            ..self
        }
    }

    pub fn is_plain(&self) -> bool {
        self.name == self.path
    }
}

/// Whether `name` is a whole word of `code`.
pub fn mentions(code: &str, name: &str) -> bool {
    code.split(|c: char| !c.is_alphanumeric())
        .any(|word| word == name)
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self {
            rng: Rng::new(seed),
            scope: Scope::default(),
            favourites: Vec::new(),
            fuel: 0,
            statements: 0,
            names: 0,
        }
    }

    pub fn choose<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.below(items.len())].clone()
    }

    /// One of `items`, if there is any.
    pub fn choose_any<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        (!items.is_empty()).then(|| self.choose(items))
    }

    pub fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// Undoes what `write` declares and borrows.
    pub fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let written = write(self);
        self.scope = outer;
        written
    }

    pub fn values(&self) -> impl Iterator<Item = (&Var, &Ty)> {
        self.scope.vars.iter().filter_map(|var| match &var.kind {
            Kind::Value(ty) => Some((var, ty)),
            Kind::Function(_) => None,
        })
    }

    /// Treats all that `code` mentions as borrowed, until the scope ends.
    pub fn freeze(&mut self, code: &str) {
        let Scope {
            vars, repointings, ..
        } = &mut self.scope;
        for var in vars.iter_mut().filter(|var| mentions(code, &var.name)) {
            (var.writable, var.borrowed) = (false, true);
            repointings.retain(|stmt| !mentions(stmt, &var.name));
        }
    }

    /// Treats all that `code` mentions as mutably borrowed, until the scope ends.
    pub fn hide(&mut self, code: &str) {
        self.freeze(code);
        self.scope.vars.retain(|var| !mentions(code, &var.name));
    }

    /// Rules out every side effect and jump, until the scope ends.
    pub fn purify(&mut self) {
        let mut vars = std::mem::take(&mut self.scope.vars);
        vars.retain(|var| !matches!(var.kind, Kind::Function(_)));
        vars.iter_mut()
            .for_each(|var| (var.writable, var.borrowed) = (false, true));
        self.scope = Scope {
            vars,
            ..Scope::default()
        };
    }

    /// A statement that makes `value` count towards the result, where that is allowed.
    pub fn observe(&self, value: &str) -> String {
        if self.scope.traced {
            format!("see({value}, h);\n")
        } else {
            format!("let _ = {value};\n")
        }
    }

    /// Observes each variable after the first `start`.
    pub fn observe_from(&self, start: usize) -> String {
        self.observe_vars(&self.scope.vars[start..])
    }

    pub fn observe_vars(&self, vars: &[Var]) -> String {
        let observe = |var: &Var| match &var.kind {
            Kind::Value(Ty::Slice(_)) if self.scope.traced => format!("{}.digest(h);\n", var.path),
            Kind::Value(_) if self.scope.traced => self.observe(&var.path),
            _ => String::new(),
        };
        vars.iter().map(observe).collect()
    }
}
