//! Fills the holes in the templates of [`crate::rules`], from left to right.
//!
//! | Hole | Becomes |
//! |---|---|
//! | `#T`, `$T`, `@T` | an expression of type `T`, whose [`Mode`] is firm, loose or told |
//! | `?T` | an expression that is firm if the whole template has to be |
//! | `~T` | the type's name |
//! | `$option(T)`, `$array(T)` | a firm `Option<T>` or `[T; 3]` |
//! | `$mut(T)`, `$seq(T)`, `$seq_mut(T)` | a firm place of type `T`, or of an array or slice of it |
//! | `$small(N)` | a number less than `N`, of any integer type |
//! | `$fn(T,U)` | a closure from `T` to `U`; `&T` takes a reference |
//! | `$fn_mut(T,U)` | a closure that may have side effects, as the last hole |
//! | `$pure()` | nothing; what follows has no side effects or jumps, so it may be in a closure |
//! | `$one(a b)` | `a` or `b` |
//! | `` ` `` | nothing; all that is mentioned so far stays borrowed |
//!
//! `T` is the result's type, and `E` and `G` are its parts. `U` and `S` are the unsigned and signed
//! types as wide as it, or as its first part. `B` is `bool`, `W` is `u32`, `Z` is `usize`, and `D`
//! is `Ordering`. The rest are chosen at their first use: `A` among all types, `O` among
//! those with `Ord`, `N` among numbers, `I` among integers, `F` among floats, and `H` among
//! the 16-bit floats.
//!
//! For `T = u8`, the template `$option(T).unwrap_or(@T)` may become `Some(a).unwrap_or(3)`.

use std::collections::BTreeMap;

use crate::scope::{Generator, Mode, mentions};
use crate::ty::{F32, F64, Ty, U32, USIZE};

type Letters = BTreeMap<char, Ty>;

impl Generator {
    /// Fills a random template of `table`. Returns `None` if the scope lacks something that it needs.
    pub fn template(&mut self, table: &[&str], ty: &Ty, mode: Mode) -> Option<String> {
        let mut rest = self.rng.pick(table);
        if mentions(rest, "h") && !self.scope.traced {
            return None;
        }
        let mut letters: Letters = [
            ('T', ty.clone()),
            ('B', Ty::Bool),
            ('W', U32),
            ('Z', USIZE),
            ('D', Ty::Ordering),
        ]
        .into();
        letters.extend(['E', 'G'].into_iter().zip(ty.parts().iter().cloned()));
        if let Some(number) = [ty]
            .into_iter()
            .chain(ty.parts().first())
            .find(|ty| ty.is_number())
        {
            letters.extend([
                ('U', number.with_sign(false)),
                ('S', number.with_sign(true)),
            ]);
        }
        let mut code = String::new();
        while let Some(at) = rest.find(['#', '$', '@', '?', '~', '`']) {
            code += &rest[..at];
            let (sign, after) = rest[at..].split_at(1);
            if sign == "`" {
                self.freeze(&code);
                rest = after;
            } else if after.starts_with(' ') {
                code += sign;
                rest = after;
            } else if after.starts_with(char::is_uppercase) {
                let ty = self.letter(&mut letters, after);
                code += &match sign {
                    "~" => ty.to_string(),
                    "@" => self.expr(&ty, Mode::Told),
                    "#" => self.expr(&ty, Mode::Firm),
                    "?" if mode == Mode::Firm => self.expr(&ty, Mode::Firm),
                    _ => self.expr(&ty, Mode::Loose),
                };
                rest = &after[1..];
            } else {
                let (name, after) = after.split_once('(').expect("a named hole has arguments");
                let (args, after) = after.split_once(')').expect("a hole is closed");
                code += &self.hole(name, args, &mut letters)?;
                rest = after;
            }
        }
        Some(code + rest)
    }

    fn hole(&mut self, name: &str, args: &str, letters: &mut Letters) -> Option<String> {
        Some(match name {
            "one" => self.choose(&args.split(' ').collect::<Vec<_>>()).into(),
            "pure" => {
                self.purify();
                String::new()
            }
            "small" => {
                let ty = self.int_ty();
                format!("({} as u8 % {args})", self.expr(&ty, Mode::Firm))
            }
            "option" | "array" => {
                let part = self.letter(letters, args);
                let ty = if name == "option" {
                    part.option()
                } else {
                    Ty::Array(part.into(), 3)
                };
                self.expr(&ty, Mode::Firm)
            }
            "mut" => {
                let ty = self.letter(letters, args);
                let place = self.place(&|var| var.firm && var.writable, &|found| *found == ty)?;
                self.hide(&place.root.name);
                place.code
            }
            "seq" | "seq_mut" => {
                let letter = args.chars().next()?;
                let known = if letter == 'A' {
                    letters.get(&letter).cloned()
                } else {
                    Some(self.letter(letters, args))
                };
                let (code, element) = self.sequence(known.as_ref(), name == "seq_mut")?;
                letters.insert(letter, element);
                code
            }
            "fn" | "fn_mut" => {
                let typed = |arg: &str| {
                    (
                        self.letter(letters, arg.trim_start_matches('&')),
                        usize::from(arg.starts_with('&')),
                    )
                };
                let mut inputs: Vec<_> = args.split(',').map(typed).collect();
                let (output, _) = inputs.pop()?;
                self.closure(&inputs, &output, name == "fn_mut")
            }
            _ => unreachable!("no hole is called `{name}`"),
        })
    }

    /// The type that the first letter of `text` stands for.
    fn letter(&mut self, letters: &mut Letters, text: &str) -> Ty {
        let letter = text.chars().next().expect("a hole has a letter");
        let chosen = letters.entry(letter).or_insert_with(|| match letter {
            'A' => self.small_ty(),
            'O' => Some(self.small_ty())
                .filter(Ty::is_ord)
                .unwrap_or_else(|| self.int_ty()),
            'H' => self.half_ty(),
            'N' => self.number_ty(),
            'I' => self.int_ty(),
            'F' => self.choose(&[F32, F64]),
            _ => unreachable!("`{letter}` stands for no type here"),
        });
        chosen.clone()
    }
}
