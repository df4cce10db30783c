//! Calls that are not simply inlined: of `#[inline(never)]` and recursive functions, and through
//! function pointers and `&dyn`.

use crate::scope::{Function, Generator, Kind, Mode, Scope, Var};
use crate::ty::Ty;

/// What such a callee's name starts with.
pub const PREFIX: &str = "callee";

impl Generator {
    /// A block that declares such a callee, and calls it twice.
    pub fn with_calls(&mut self) -> Option<String> {
        let name = self.name(PREFIX);
        let mut function = Function {
            inputs: (0..self.rng.below(3)).map(|_| self.small_ty()).collect(),
            output: self.small_ty(),
            is_closure: false,
            mutates: false,
            borrows: None,
            depth: None,
        };
        let declarations = match self.rng.below(6) {
            0 => {
                function.borrows = Some(self.borrowed());
                format!(
                    "#[inline(never)]\n{}",
                    self.nested_function(&name, &function, &[])
                )
            }
            1..=3 => {
                function.borrows = (!self.rng.one_in(4)).then(|| self.borrowed());
                function.depth = Some(self.rng.pick(&["1", "2"]));
                let cycle = match self.rng.one_in(3) {
                    true => vec![name.clone(), self.name("f")],
                    false => vec![name.clone()],
                };
                (cycle
                    .iter()
                    .map(|own| self.nested_function(own, &function, &cycle)))
                .collect()
            }
            _ => self.indirect(&name, &mut function),
        };
        self.call_twice(&declarations, &name, function)
    }

    /// The type behind a reference parameter, and whether that is mutable.
    fn borrowed(&mut self) -> (Ty, bool) {
        let in_scope: Vec<_> = self.values().map(|(_, ty)| ty.clone()).collect();
        let ty = match self.choose_any(&in_scope).filter(|_| self.rng.one_in(2)) {
            Some(Ty::Array(element, _)) if self.rng.one_in(2) => Ty::Slice(element),
            Some(ty) => ty,
            None if self.rng.one_in(3) => Ty::Slice(self.number_ty().into()),
            None => self.small_ty(),
        };
        (ty, !self.rng.one_in(3))
    }

    /// The argument for such a parameter: a variable, part of one, or a temporary.
    pub fn lend(&mut self, ty: &Ty, is_mutable: bool) -> String {
        let usable = |var: &Var| var.firm && (var.writable || !is_mutable);
        let borrow = if is_mutable { "&mut " } else { "&" };
        let Ty::Slice(element) = ty else {
            return match self.place(&usable, &|found| found == ty) {
                Some(place) => format!("{borrow}{}", place.code),
                None => format!("{borrow}{{ {} }}", self.expr(ty, Mode::Firm)),
            };
        };
        // A recursion cannot choose between slices of its own arrays, as another reference might.
        let usable = |var: &Var| usable(var) && (var.is_plain() || var.name == "r");
        let holds = |found: &Ty| matches!(found, Ty::Array(it, _) | Ty::Slice(it) if it == element);
        match self.place(&usable, &holds) {
            Some(place) if matches!(place.ty, Ty::Array(_, 2..)) && self.rng.one_in(2) => {
                format!("{borrow}{}[1..]", place.code)
            }
            Some(place) => format!("{borrow}{}", place.code),
            None => {
                let array = Ty::Array(element.clone(), 2 + self.rng.below(2));
                format!("{borrow}{{ {} }}[..]", self.expr(&array, Mode::Firm))
            }
        }
    }

    /// A nested function, which calls some of those in `cycle` until its `depth` is zero.
    fn nested_function(&mut self, name: &str, function: &Function, cycle: &[String]) -> String {
        self.scoped(|g| {
            let output = &function.output;
            g.scope = Scope {
                output: Some(output.clone()),
                traced: true,
                ..Scope::default()
            };
            let mut params = function
                .depth
                .map_or(String::new(), |_| "depth: u8, ".into());
            for ty in &function.inputs {
                params += &format!("{}: {ty}, ", g.parameter(ty, 0));
            }
            if let Some((ty, is_mutable)) = &function.borrows {
                params += &format!("r: &{}{ty}, ", if *is_mutable { "mut " } else { "" });
                (g.scope.vars).push(Var::new("r", ty, true, *is_mutable).by_ref());
            }
            let mut start = String::new();
            if !cycle.is_empty() {
                start = format!(
                    "if depth == 0 {{ return {}; }}\n",
                    g.leaf(output, Mode::Told)
                );
                let deeper = Function {
                    depth: Some("depth - 1"),
                    ..function.clone()
                };
                g.scope
                    .vars
                    .extend(cycle.iter().map(|name| deeper.clone().named(name)));
                for _ in 0..1 + g.rng.below(2) {
                    let (name, ty) = (g.name("v"), g.variable_ty());
                    let ty = function
                        .borrows
                        .as_ref()
                        .map_or(ty.clone(), |it| match &it.0 {
                            _ if g.rng.one_in(2) => ty,
                            Ty::Slice(element) => Ty::Array(element.clone(), 3),
                            lent => lent.clone(),
                        });
                    start += &format!("let mut {name}: {ty} = {};\n", g.leaf(&ty, Mode::Told));
                    g.scope.vars.push(Var::new(&name, &ty, true, true));
                    let call = g.call(Some(output)).expect("the cycle is in scope");
                    start += &format!("see({call}, h);\n");
                }
            }
            let body = g.block_after(0, Some((output, Mode::Told)));
            format!("fn {name}({params}h: &mut u64) -> {output} {{\n{start}{body}\n}}\n")
        })
    }

    /// Declares two callees, and `name` as a pointer or a `&dyn` to one of them.
    fn indirect(&mut self, name: &str, function: &mut Function) -> String {
        let [first, second, test] = ["f", "f", "v"].map(|prefix| self.name(prefix));
        let mut code = format!("let {test} = {};\n", self.expr(&Ty::Bool, Mode::Firm));
        code += &self.nested_function(&first, function, &[]);
        let inputs: String = function.inputs.iter().map(|ty| format!("{ty}, ")).collect();
        let output = function.output.clone();
        let signature = format!("({inputs}&mut u64) -> {output}");
        let form = self.rng.below(5);
        (function.is_closure, function.mutates) = (form >= 2, form == 4);
        let (params, body) = self.scoped(|g| {
            match form {
                0 | 1 => g.scope = Scope::default(),
                2 | 3 => g.purify(),
                _ => {}
            }
            g.definition(function)
        });
        if function.mutates {
            self.hide(&body);
        } else {
            self.freeze(&body);
        }
        code += &format!("let mut {second} = |{params}| -> {output} {body};\n");
        code + &match form {
            0 => format!("let {name} = if {test} {{ {first} }} else {{ {second} }};"),
            1 => format!("let {name} = [{first} as fn{signature}, {second}][{test} as usize];"),
            2 => format!(
                "let {name}: &dyn Fn{signature} = if {test} {{ &{first} }} else {{ &{second} }};"
            ),
            3 => {
                let args: String = (0..function.inputs.len())
                    .map(|at| format!("p{at}, "))
                    .collect();
                let params = function.inputs.iter().enumerate();
                let params: String = params.map(|(at, ty)| format!("p{at}: {ty}, ")).collect();
                let method = format!("fn {name}(&self, {params}h: &mut u64) -> {output}");
                let [owner, holder] = ["T", "S"].map(|prefix| self.name(prefix));
                format!(
                    "trait {owner} {{ {method} {{ {first}({args}h) }} }}\n\
                     struct {holder}<F>(F);\nimpl {owner} for u8 {{}}\n\
                     impl<F: Fn{signature}> {owner} for {holder}<F> {{ {method} {{ self.0({args}h) }} }}\n\
                     let {name}: [&dyn {owner}; 2] = [&7u8, &{holder}(&{second})];\n\
                     let {name} = |{params}h: &mut u64| {name}[{test} as usize].{name}({args}h);"
                )
            }
            _ => format!(
                "let {name}: &mut dyn FnMut{signature} = if {test} {{ &mut {first} }} else {{ &mut {second} }};"
            ),
        }
    }
}

impl Function {
    /// The variable by which code calls it.
    pub fn named(self, name: &str) -> Var {
        let var = Var::new(name, &self.output, true, true);
        Var {
            kind: Kind::Function(self),
            ..var
        }
    }
}
