//! Modules in which several methods of one name compete for each call.
//!
//! The competitors are an inherent method, a trait for each kind of receiver, and perhaps one of std's
//! traits. Their bounds, their visibility and the imports are random, and each returns its own number.
//! One more trait is never imported, so it competes only as a bound on a parameter.
//!
//! The generator does not work out which method wins. It only keeps the calls valid: one trait always
//! applies, and no two traits take the same type of receiver, which would be ambiguous.

use crate::scope::Generator;

/// A method's name, and what a call needs if std's method of that name wins.
#[derive(Clone, Copy)]
struct Name {
    name: &'static str,
    /// How std's method takes its receiver, if std has one for a struct that derives its traits.
    std_receiver: Option<&'static str>,
    /// An expression of `other`, which has the receiver's type.
    argument: Option<&'static str>,
    /// Whether std's method returns `Self`. Otherwise its result can be cast to a number.
    gives_self: bool,
}

impl Name {
    const fn free(name: &'static str) -> Self {
        Self {
            name,
            std_receiver: None,
            argument: None,
            gives_self: false,
        }
    }

    const fn comparison(name: &'static str) -> Self {
        Self {
            std_receiver: Some("&self"),
            argument: Some("&other"),
            ..Self::free(name)
        }
    }

    const fn choice(name: &'static str) -> Self {
        Self {
            name,
            std_receiver: Some("self"),
            argument: Some("other"),
            gives_self: true,
        }
    }

    /// A method that gives `number`.
    fn definition(self, receiver: &str, number: usize) -> String {
        let (generics, parameter) = self.argument.map_or(("", ""), |_| ("<O>", ", _: O"));
        let (output, value) = if self.gives_self {
            ("((), u32)", format!("((), {number})"))
        } else {
            ("u32", number.to_string())
        };
        let name = self.name;
        format!("fn {name}{generics}({receiver}{parameter}) -> {output} {{ {value} }}")
    }

    /// A call, as a `u32`.
    fn call(self, receiver: &str) -> String {
        let call = format!("{receiver}.{}({})", self.name, self.argument.unwrap_or(""));
        call + if self.gives_self { ".1" } else { " as u32" }
    }
}

const NAMES: &[Name] = &[
    Name::free("cost"),
    Name::free("cost"),
    Name::free("count"),
    Name::free("last"),
    Name::free("abs"),
    Name::choice("max"),
    Name::choice("min"),
    Name::comparison("eq"),
    Name::comparison("lt"),
    Name::comparison("cmp"),
    Name {
        std_receiver: Some("&self"),
        gives_self: true,
        ..Name::free("clone")
    },
];

/// The traits that bounds name. `Marked` is the generated module's own.
const BOUNDS: &[&str] = &[
    "Clone",
    "Copy",
    "PartialEq",
    "Eq",
    "PartialOrd",
    "Ord",
    "Default",
    "Marked",
];

/// What a `Wrap` may hold: an expression of `x`, and the bounds that its type does not meet.
const CONTENTS: &[(&str, &[&str])] = &[
    ("x", &[]),
    ("x as f32", &["Eq", "Ord", "Marked"]),
    ("Token(x)", &["Copy", "Eq", "PartialOrd", "Ord", "Default"]),
    ("(x, 0.5f32)", &["Eq", "Ord", "Marked"]),
    (
        "(x, Token(x))",
        &["Copy", "Eq", "PartialOrd", "Ord", "Default", "Marked"],
    ),
    ("Some(x)", &["Marked"]),
    (
        "Some(Token(x))",
        &["Copy", "Eq", "PartialOrd", "Ord", "Marked"],
    ),
    ("[x as f32; 2]", &["Eq", "Ord", "Marked"]),
    ("&x", &["Default", "Marked"]),
    ("x..9", &["Copy", "PartialOrd", "Ord", "Default", "Marked"]),
];

/// The traits' names and their receivers, in the order that rustc tries them on a value.
const TRAITS: [(&str, &str); 3] = [
    ("ByValue", "self"),
    ("Shared", "&self"),
    ("Unique", "&mut self"),
];

/// The declarations that the calls depend on.
struct Contest {
    name: Name,
    /// The traits that exist.
    traits: Vec<&'static str>,
    /// The trait that every `Wrap` implements.
    fallback: &'static str,
    /// Whether `Wrap` derives `Copy`.
    derives_copy: bool,
    /// Whether `ByValue` may be implemented for references too.
    has_blanket_by_value: bool,
    inherent: Inherent,
}

/// Which `Wrap`s have an inherent method.
#[derive(Clone, Copy)]
enum Inherent {
    None,
    /// Those of `u32` and `f32`.
    ForTwoTypes,
    /// Those that meet this condition: a type, and its bound.
    Where(&'static str, &'static str),
}

impl Generator {
    /// The items of a module in which `away::run` takes a `u32` and gives one.
    pub fn rivals(&mut self) -> String {
        let (contest, declarations) = self.contest();
        let (mut helpers, mut calls) = (String::new(), String::new());
        for at in 0..4 {
            let (contents, unmet) = self.rng.pick(CONTENTS);
            let (helper, call) = self.call_site(&contest, unmet, at);
            helpers += &helper;
            calls += &format!(
                "let (mut own, other) = (Wrap({contents}, 0), Wrap({contents}, 1));\n\
                 sum = sum * 64 + ({call}) % 64;\n"
            );
        }
        let is_imported = |name: &&&str| **name == contest.fallback || !self.rng.one_in(4);
        let imported: Vec<_> = contest.traits.iter().filter(is_imported).copied().collect();
        let unimported = self.unimported(&contest);
        format!(
            "#[sarek::device]\npub mod secret {{\n{unimported}}}\n\
             pub mod outer {{\n#[sarek::device]\npub mod home {{\n{declarations}{helpers}}}\n}}\n\
             #[sarek::device]\npub mod away {{\n\
             use super::outer::home::{{self, Token, Wrap, {}}};\n\
             pub fn run(x: u32) -> u32 {{\nlet mut sum = 0;\n{calls}sum\n}}\n}}\n",
            imported.join(", ")
        )
    }

    fn contest(&mut self) -> (Contest, String) {
        let name = self.rng.pick(NAMES);
        let derives = self.rng.pick(&[
            "Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default",
            "Clone, Copy, PartialEq, Eq, PartialOrd, Ord",
            "Clone, PartialEq, PartialOrd",
            "PartialEq, Eq, Default",
        ]);
        let mut code = format!(
            "#[derive({derives})]\npub struct Wrap<T>(pub T, pub u32);\n\
             #[derive(Clone, PartialEq)]\npub struct Token(pub u32);\n\
             pub trait Marked {{}}\nimpl Marked for u32 {{}}\nimpl Marked for Token {{}}\n"
        );
        let mut traits = TRAITS.to_vec();
        traits.retain(|(_, receiver)| name.std_receiver != Some(receiver));
        let fallback = traits[traits.len() - 1 - self.rng.below(2)].0;
        traits.retain(|(own, _)| *own == fallback || !self.rng.one_in(4));
        let mut has_blanket_by_value = false;
        for (number, (own, receiver)) in (10..).zip(&traits) {
            let method = name.definition(receiver, number);
            let is_blanket = self.rng.one_in(3);
            has_blanket_by_value |= is_blanket && *receiver == "self";
            let subject = if is_blanket { "T" } else { "Wrap<T>" };
            let condition = if *own == fallback {
                String::new()
            } else if is_blanket && *receiver == "self" {
                // A bound that only a reference to the receiver met would make the call ambiguous.
                format!(" where T: {}", self.rng.pick(&["Default", "Marked"]))
            } else {
                let (bounded, bound) = self.predicate(subject);
                format!(" where {bounded}: {bound}")
            };
            code += &format!(
                "pub trait {own}: Sized {{ {method} }}\nimpl<T> {own} for {subject}{condition} {{}}\n"
            );
        }
        let inherent = match self.rng.below(4) {
            0 => Inherent::None,
            1 => Inherent::ForTwoTypes,
            _ => {
                let (bounded, bound) = self.predicate("Wrap<T>");
                Inherent::Where(bounded, bound)
            }
        };
        let heads = match inherent {
            Inherent::None => Vec::new(),
            Inherent::ForTwoTypes => vec!["impl Wrap<u32>".into(), "impl Wrap<f32>".into()],
            Inherent::Where(bounded, bound) => {
                vec![format!("impl<T> Wrap<T> where {bounded}: {bound}")]
            }
        };
        for (number, head) in (20..).zip(heads) {
            // Sarek refuses the call if a `pub(super)` hides the method from `away`.
            let visibility =
                self.rng
                    .pick(&["pub ", "pub ", "pub(crate) ", "pub(in super::super) ", ""]);
            let method = name.definition(self.rng.pick(&TRAITS).1, number);
            code += &format!("{head} {{ {visibility}{method} }}\n");
        }
        let contest = Contest {
            name,
            traits: traits.iter().map(|(own, _)| *own).collect(),
            fallback,
            derives_copy: derives.contains("Copy"),
            has_blanket_by_value,
            inherent,
        };
        (contest, code)
    }

    /// A trait for every type. A bound on both it and the fallback is not ambiguous.
    fn unimported(&mut self, contest: &Contest) -> String {
        let mut traits = TRAITS.to_vec();
        traits.retain(|(own, _)| *own != contest.fallback);
        let method = contest.name.definition(self.choose(&traits).1, 30);
        format!("pub trait Unimported: Sized {{ {method} }}\nimpl<T> Unimported for T {{}}\n")
    }

    /// A type and its bound, for an `impl<T>` whose `Self` is `subject`.
    fn predicate(&mut self, subject: &'static str) -> (&'static str, &'static str) {
        let bounded = self.rng.pick(&["T", "T", subject, "(T, u8)", "Option<T>"]);
        (bounded, self.rng.pick(BOUNDS))
    }

    /// A call on `own` and `other`, whose contents do not meet the bounds in `unmet`. With it comes the
    /// helper in `home` that it goes through, if any.
    fn call_site(&mut self, contest: &Contest, unmet: &[&str], at: usize) -> (String, String) {
        let met = BOUNDS.iter().filter(|bound| !unmet.contains(bound));
        let mut bounds: Vec<_> = met.copied().filter(|_| self.rng.one_in(3)).collect();
        // Sarek refuses a call on `Wrap<T>` if only some `T`s have the inherent method.
        let is_decided = match contest.inherent {
            Inherent::None => true,
            Inherent::Where(bounded, bound) if !unmet.contains(&bound) => {
                bounds.push(bound);
                bounded == "T" || bounded != "Wrap<T>" && bound != "Marked"
            }
            Inherent::Where(..) | Inherent::ForTwoTypes => false,
        };
        let bounds = bounds.join(" + ");
        let call = contest.name.call("own");
        // The generic receiver is a `Wrap<T>`, or is known only to implement the fallback.
        let (generics, ty) = if !is_decided || self.rng.one_in(4) {
            (format!("<T: {}>", contest.fallback), "T")
        } else {
            (format!("<T: {bounds}>"), "Wrap<T>")
        };
        let rest = format!("mut own: {ty}, other: {ty}) -> u32 {{ {call} }}");
        let both = format!(
            "impl {} + super::super::secret::Unimported",
            contest.fallback
        );
        match self.rng.below(7) {
            0 => (
                format!("pub fn generic{at}{generics}({rest}\n"),
                format!("home::generic{at}(own, other)"),
            ),
            1 => (
                format!(
                    "pub trait Plan{at}{generics} {{ fn total(&self, {rest} }}\n\
                     impl{generics} Plan{at}<T> for () {{}}\n"
                ),
                format!("home::Plan{at}::total(&(), own, other)"),
            ),
            2 => (
                format!("pub fn argument{at}<O>(mut own: {both}, other: O) -> u32 {{ {call} }}\n"),
                format!("home::argument{at}(own, other)"),
            ),
            3 => (
                format!("pub fn opaque{at}<T>(own: Wrap<T>) -> {both} {{ own }}\n"),
                contest.name.call(&format!("home::opaque{at}(own)")),
            ),
            _ => (
                String::new(),
                contest.name.call(self.receiver(contest, unmet)),
            ),
        }
    }

    /// `own`, or a reference to it if whichever method wins can be called through that.
    fn receiver(&mut self, contest: &Contest, unmet: &[&str]) -> &'static str {
        let is_copy = contest.derives_copy && !unmet.contains(&"Copy");
        let is_free = contest.name.std_receiver.is_none() && !contest.has_blanket_by_value;
        match self.rng.below(3) {
            0 if is_copy && is_free => "(&mut own)",
            1 if is_free && contest.fallback == "Shared" => "(&own)",
            _ => "own",
        }
    }
}
