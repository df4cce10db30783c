//! Hygiene: keeps the variables and labels that a macro writes apart from its caller's.
//!
//! Each expansion gives the tokens that the macro wrote a new syntax [`Context`]. As in rustc, a name
//! means the innermost variable with its text and its context, and a search that passes a macro's
//! definition goes on with the context that the name had in that definition.
//!
//! A procedural macro cannot make new contexts for rustc. So wherever a search by text alone would
//! find another variable, that variable is renamed:
//!
//! ```text
//! macro_rules! twice { ($e:expr) => {{ let x = 2; x * $e }} }
//! twice!(x)      =>      { let x_in_expansion_0 = 2; x_in_expansion_0 * x }
//! ```

use std::collections::BTreeMap;
use std::rc::Rc;

use proc_macro2::Ident;

use super::rules::Rules;
use super::tree::is_keyword;
use crate::syntax::ast::{self, Name};

const SUFFIX: &str = "_in_expansion_";

/// The name that the user wrote for a variable that may have been renamed.
pub fn written_name(variable: &Ident) -> Ident {
    match ast::name(variable).rsplit_once(SUFFIX) {
        Some((name, _))
            if is_keyword(name) && syn::parse_str::<Ident>(&format!("r#{name}")).is_ok() =>
        {
            Ident::new_raw(name, variable.span())
        }
        Some((name, _)) if !name.is_empty() && !is_keyword(name) => {
            Ident::new(name, variable.span())
        }
        _ => variable.clone(),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Context(usize);

impl Context {
    /// The context of what no macro of the unit wrote.
    pub const ROOT: Self = Self(0);
}

/// The variables, or the labels, that no macro can tell apart. They keep one name.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Class {
    /// A label's starts with its `'`.
    name: Name,
    context: Context,
    /// How many definitions of macros are in scope.
    definitions: usize,
}

/// What a scope declares, in the order of writing.
enum Rib {
    Variable(Class),
    Macro(Name, Rc<Rules>),
}

#[derive(Default)]
pub struct Scopes {
    ribs: Vec<Rib>,
    /// For each context but the root, the one that it extends and the macro that was expanded.
    contexts: Vec<(Context, Rc<Rules>)>,
    /// The classes that get another name, each with the number that ends it.
    renamed: BTreeMap<Class, usize>,
}

impl Scopes {
    /// A position to [`leave`](Self::leave) a scope at.
    pub fn len(&self) -> usize {
        self.ribs.len()
    }

    pub fn leave(&mut self, len: usize) {
        self.ribs.truncate(len);
    }

    pub fn define(&mut self, name: Name, rules: Rules) {
        self.ribs.push(Rib::Macro(name, Rc::new(rules)));
    }

    pub fn forget(&mut self, name: &str) {
        self.ribs
            .retain(|rib| !matches!(rib, Rib::Macro(known, _) if **known == *name));
    }

    /// The innermost macro of this name. A macro's name is not hygienic.
    pub fn rules(&self, name: &str) -> Option<Rc<Rules>> {
        self.ribs.iter().rev().find_map(|rib| match rib {
            Rib::Macro(known, rules) if **known == *name => Some(rules.clone()),
            _ => None,
        })
    }

    /// A new context, for the tokens of `context` in one expansion of `rules`.
    pub fn extend(&mut self, context: Context, rules: &Rc<Rules>) -> Context {
        self.contexts.push((context, rules.clone()));
        Context(self.contexts.len())
    }

    /// Declares a variable of the pattern, or the list of parameters, that began at `start`.
    pub fn declare(&mut self, name: Name, context: Context, start: usize) -> Class {
        let macros = self.ribs.iter().filter(|rib| matches!(rib, Rib::Macro(..)));
        let class = Class {
            name,
            context,
            definitions: macros.count(),
        };
        let is_rival =
            |rib: &Rib| matches!(rib, Rib::Variable(it) if it.name == class.name && *it != class);
        if self.ribs.iter().skip(start).any(is_rival) {
            self.rename(class.clone());
        }
        self.ribs.push(Rib::Variable(class.clone()));
        class
    }

    /// The variable that a name means, if any. Renames those that would hide what it means.
    pub fn resolve(&mut self, name: &str, mut context: Context) -> Option<Class> {
        let mut hiding = Vec::new();
        let mut meant = None;
        for rib in self.ribs.iter().rev() {
            match rib {
                Rib::Variable(class) if *class.name != *name => {}
                Rib::Variable(class) if class.context == context => {
                    meant = Some(class.clone());
                    break;
                }
                Rib::Variable(class) => hiding.push(class.clone()),
                Rib::Macro(_, rules) => {
                    if let Some((outer, expanded)) = self.contexts.get(context.0.wrapping_sub(1))
                        && Rc::ptr_eq(expanded, rules)
                    {
                        context = *outer;
                    }
                }
            }
        }
        hiding.into_iter().for_each(|class| self.rename(class));
        meant
    }

    fn rename(&mut self, class: Class) {
        let number = self.renamed.len();
        self.renamed.entry(class).or_insert(number);
    }

    /// The name that a class has been given, if it needs another.
    pub fn new_name(&self, class: &Class) -> Option<String> {
        let number = self.renamed.get(class)?;
        Some(format!(
            "{}{SUFFIX}{number}",
            class.name.trim_start_matches('\'')
        ))
    }

    /// Starts on another item, whose variables are new ones.
    pub fn forget_names(&mut self) {
        self.renamed.clear();
    }
}
