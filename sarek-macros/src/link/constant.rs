//! Lets device code use a constant that has no `#[device]`, by its value.
//!
//! The constant's text is read from the crate's source, with that of the constants, aliases and
//! `const fn`s that it mentions. They are evaluated apart from the unit, which gets a constant with
//! the result as a literal:
//!
//! ```text
//! const ROWS: usize = 4;  const CELLS: usize = ROWS * ROWS;      =>      const CELLS: usize = 16usize;
//! ```
//!
//! Nothing about that reading is trusted: rustc compares the real constant's type and value with the
//! literal's. So its type is made of numbers, `bool`, arrays, slices, tuples and references only.

use proc_macro2::TokenStream;
use quote::quote;
use sarek_core::ir::Scalar;

use super::callback::{Request, Stage, UnitKind};
use super::lookup::{Found, Place, Target};
use super::outline::tokens;
use super::{LocalUnit, Payload, hash, sarek};
use crate::db::Links;
use crate::irgen::const_parts;
use crate::syntax::Prim;
use crate::syntax::{ModPath, RawItem, lex};
use crate::typeck::{ConstValue, Head, Ty};

/// How many items one constant may need.
const MAX_ITEMS: usize = 1024;

/// The value of a constant that has no mark.
pub struct Constant {
    /// Its type, with `PRIMITIVES` before each primitive type's name.
    ty: String,
    value: String,
    /// A statement that fails unless `__sarek_0` and `__sarek_other_0` refer to equal values.
    comparison: String,
}

const PRIMITIVES: &str = "::core::primitive::";

impl Constant {
    /// The name of the constant in [`Constant::payload`].
    pub const NAME: &str = "VALUE";

    /// `None` unless `path` seems to name a constant or a `static` that has no mark and such a value.
    pub fn find(path: &ModPath) -> Option<Self> {
        let names: Vec<_> = path.names().iter().map(|it| it.to_string()).collect();
        if path.global || names.last()?.contains(char::is_lowercase) {
            return None;
        }
        let Target::Item(found) = Place::of(path.idents.last()?)?.find(&names)? else {
            return None;
        };
        if found.is_marked || !["const", "static"].contains(&found.keyword) {
            return None;
        }
        let source = with_dependencies(found)?;
        let request = Request::new(
            UnitKind::Module,
            Stage::Linking,
            TokenStream::new(),
            lex(&source),
        );
        let mut apart = LocalUnit::new(&request, RawItem::split(request.item.clone()));
        if !apart.link(&request).is_empty() || apart.tcx.has_errors() {
            return None;
        }
        let tcx = &apart.tcx;
        let def = tcx.declared_from(apart.unit, 0)?;
        let value = tcx.const_eval(def, &[]).filter(|_| !tcx.has_errors())?;
        let ty = tcx.type_of(def);
        Some(Self {
            ty: type_text(&ty)?,
            value: value_text(&ty, &value)?,
            comparison: comparison(&ty, 0),
        })
    }

    /// A unit that holds the constant.
    pub fn payload(&self) -> Payload {
        let item =
            format!("const {}: {} = {};", Self::NAME, self.ty, self.value).replace(PRIMITIVES, "");
        let id = format!("constant_{:016x}", hash(&item));
        Payload::new(&id, lex(&item), &Links::new(), false)
    }

    /// A block that rustc can evaluate only if `path` has this type and this value.
    pub fn check(&self, path: &ModPath) -> TokenStream {
        let [ty, value, comparison] = [&self.ty, &self.value, &self.comparison].map(|it| lex(it));
        let sarek = sarek();
        let message = format!(
            "device code reads `{}` from the source, and finds another value than rustc; add `#[device]` to its definition",
            path.key()
        );
        quote! {{
            const fn __sarek_expect(is_equal: ::core::primitive::bool) {
                ::core::assert!(is_equal, #message);
            }
            let __sarek_0 = &#path;
            let __sarek_type = #sarek::__private::confirm::type_of(__sarek_0);
            let _: #sarek::__private::confirm::DeviceCodeReadsThisTypeFromTheSource<#ty> = __sarek_type;
            const __SAREK_VALUE: #ty = #value;
            let __sarek_other_0 = &__SAREK_VALUE;
            #comparison
        }}
    }
}

/// The text of an item, followed by that of all which it needs. Each has a name of its own there.
fn with_dependencies(first: Found) -> Option<String> {
    let mut items = vec![first];
    let mut source = String::new();
    for at in 0..MAX_ITEMS {
        let Some(item) = items.get(at).cloned() else {
            return Some(source);
        };
        let keyword = item.keyword.replace("static", "const");
        source += &format!("{keyword} {}_{at}", item.name);
        let text = item.text_after_name();
        let tokens: Vec<_> = tokens(text).collect();
        let (mut next, mut copied) = (0, 0);
        while let Some(&(start, _)) = tokens.get(next) {
            let (names, len) = path_at(&tokens[next..]);
            let is_member = matches!(tokens[..next], [.., (_, before), (_, ".")] if before != ".")
                || matches!(tokens[..next], [.., (_, ":"), (_, ":")]);
            let replacement = match (len > 0 && !is_member)
                .then(|| item.place.find(&names))
                .flatten()
            {
                Some(Target::Item(found))
                    if ["const", "fn", "static", "type"].contains(&found.keyword) =>
                {
                    let known = items
                        .iter()
                        .position(|it| it.is(&found))
                        .unwrap_or(items.len());
                    let name = format!("{}_{known}", found.name);
                    items.extend((known == items.len()).then_some(found));
                    Some(name)
                }
                Some(Target::Std(path)) => Some(path.join("::")),
                _ => None,
            };
            next += len.max(1);
            if let Some(replacement) = replacement {
                source += &text[copied..start];
                source += &replacement;
                copied = tokens[next - 1].0 + tokens[next - 1].1.len();
            }
        }
        source += &text[copied..];
    }
    None
}

/// The names of the path that starts `tokens`, and how many tokens it has.
fn path_at(tokens: &[(usize, &str)]) -> (Vec<String>, usize) {
    let is_word = |token: &str| token.starts_with(|c: char| c.is_alphabetic() || c == '_');
    let mut names = Vec::new();
    let mut rest = tokens;
    while let [(_, name), after @ ..] = rest
        && is_word(name)
    {
        names.push(name.to_string());
        let [(_, ":"), (_, ":"), after @ ..] = after else {
            break;
        };
        rest = after;
    }
    let len = (3 * names.len()).saturating_sub(2);
    (names, len)
}

fn type_text(ty: &Ty) -> Option<String> {
    Some(match ty.head {
        Head::Prim(prim) => format!("{PRIMITIVES}{}", prim.name()),
        Head::Array => format!("[{}; {}]", type_text(ty.inner())?, ty.args()[1].constant()?),
        Head::Slice => format!("[{}]", type_text(ty.inner())?),
        Head::Ref(false) => format!("&'static {}", type_text(ty.inner())?),
        Head::Tuple => {
            let fields = ty.args().iter().map(|field| Some(type_text(field)? + ","));
            format!("({})", fields.collect::<Option<String>>()?)
        }
        _ => return None,
    })
}

fn value_text(ty: &Ty, value: &ConstValue) -> Option<String> {
    if let Some(prim) = ty.prim() {
        let name = prim.name();
        if prim.is_wide() {
            let halves = const_parts(value)?;
            let [low, high] = [halves[0].scalar?, halves[1].scalar?].map(|half| half.bits());
            return Some(format!("(0x{high:x}{low:016x}u128 as {PRIMITIVES}{name})"));
        }
        let number = value.scalar?;
        return Some(match prim.scalar() {
            _ if prim == Prim::Char => format!("'\\u{{{:x}}}'", number.bits()),
            Scalar::Bool => (number.bits() != 0).to_string(),
            scalar if scalar.is_float() => {
                format!("{PRIMITIVES}{name}::from_bits({})", number.bits())
            }
            _ => format!("{}{name}", number.int()),
        });
    }
    let mut parts = String::new();
    for (at, part) in const_parts(value)?.iter().enumerate() {
        let ty = ty.args().get(if ty.head == Head::Tuple { at } else { 0 })?;
        parts += &(value_text(ty, part)? + ",");
    }
    Some(match ty.head {
        Head::Tuple => format!("({parts})"),
        Head::Ref(_) => format!("&{}", parts.strip_suffix(',')?),
        _ => format!("[{parts}]"),
    })
}

/// Statements that compare two values of this type, which the variables of this `level` refer to.
fn comparison(ty: &Ty, level: usize) -> String {
    let [a, b, at] = ["", "other_", "at_"].map(|name| format!("__sarek_{name}{level}"));
    let inside = |ty: &Ty, part: &dyn Fn(&str) -> String| {
        let next = level + 1;
        let rest = comparison(ty, next);
        format!(
            "{{ let __sarek_{next} = {}; let __sarek_other_{next} = {}; {rest} }}",
            part(&a),
            part(&b)
        )
    };
    match ty.head {
        Head::Prim(prim) if prim.scalar().is_float() => {
            format!("__sarek_expect({a}.to_bits() == {b}.to_bits());")
        }
        Head::Prim(_) => format!("__sarek_expect(*{a} == *{b});"),
        Head::Ref(_) => inside(ty.inner(), &|whole| format!("*{whole}")),
        Head::Tuple => {
            let fields = ty.args().iter().enumerate();
            fields
                .map(|(at, ty)| inside(ty, &|whole| format!("&{whole}.{at}")))
                .collect()
        }
        _ => {
            let element = inside(ty.inner(), &|whole| format!("&{whole}[{at}]"));
            format!(
                "__sarek_expect({a}.len() == {b}.len()); let mut {at} = 0; while {at} < {a}.len() {{ {element} {at} += 1; }}"
            )
        }
    }
}
