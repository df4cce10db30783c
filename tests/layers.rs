//! Checks that each crate's folders are layers: a module names only its own layer and those below.
//!
//! A crate's `lib.rs` lists its layers, lowest first, in a line such as `//! Layers: ir > opt > emit`.
//! Tests are exempt, since they drive a layer through those above it.

use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The first segments of the paths that follow a `::`. A `use` may list several in braces.
fn first_segments(after: Option<&TokenTree>) -> Vec<String> {
    match after {
        Some(TokenTree::Group(list)) => {
            let tokens = Vec::from_iter(list.stream());
            let paths = tokens.split(|token| token.to_string() == ",");
            paths
                .flat_map(|path| first_segments(path.first()))
                .collect()
        }
        other => other.iter().map(ToString::to_string).collect(),
    }
}

fn is_word(token: Option<&TokenTree>, word: &str) -> bool {
    matches!(token, Some(TokenTree::Ident(ident)) if ident == word)
}

fn is_separator(tokens: &[TokenTree]) -> bool {
    matches!(tokens, [TokenTree::Punct(a), TokenTree::Punct(b), ..] if [a, b].map(|it| it.as_char()) == [':'; 2])
}

/// The tokens without the items that are marked `#[cfg(test)]`.
fn without_tests(tokens: TokenStream) -> Vec<TokenTree> {
    let (mut kept, mut is_test) = (Vec::new(), false);
    for token in tokens {
        let delimiter = match &token {
            TokenTree::Group(group) => Some(group.delimiter()),
            _ => None,
        };
        if is_test {
            is_test = delimiter != Some(Delimiter::Brace) && token.to_string() != ";";
        } else if delimiter == Some(Delimiter::Bracket) {
            let text = token.to_string().replace(' ', "");
            is_test = text.starts_with("[cfg(test") || text.starts_with("[cfg(all(test");
            kept.push(token);
        } else {
            kept.push(token);
        }
    }
    kept
}

/// The items of the crate's root that `tokens` name, in a module that is `depth` below the root.
fn names_from_root(tokens: TokenStream, depth: usize) -> Vec<String> {
    let tokens = without_tests(tokens);
    let mut names = Vec::new();
    let mut supers = 0;
    for (at, token) in tokens.iter().enumerate() {
        let continues = is_separator(&tokens[at + 1..]);
        match token {
            TokenTree::Group(group) => {
                let is_module = at >= 2 && is_word(tokens.get(at - 2), "mod");
                names.extend(names_from_root(
                    group.stream(),
                    depth + usize::from(is_module),
                ));
            }
            TokenTree::Ident(ident) => {
                supers = if ident == "super" && continues {
                    supers + 1
                } else {
                    0
                };
                // `$crate` is how an exported macro reaches its own module from another crate.
                let is_in_macro = at > 0 && tokens[at - 1].to_string() == "$";
                if continues && !is_in_macro && (ident == "crate" || supers == depth) {
                    names.extend(first_segments(tokens.get(at + 3)));
                }
            }
            _ => {}
        }
    }
    names
}

/// Calls `visit` with each source file at `path` that is no test, and its module's depth.
fn visit_sources(path: &Path, depth: usize, visit: &mut dyn FnMut(&Path, usize)) {
    if path.file_stem().is_some_and(|stem| stem == "tests") {
        return;
    }
    if path.is_dir() {
        for entry in fs::read_dir(path).unwrap() {
            visit_sources(&entry.unwrap().path(), depth + 1, visit);
        }
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        visit(path, depth - usize::from(path.ends_with("mod.rs")));
    }
}

fn check(package: &str) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join(package)
        .join("src");
    let root = fs::read_to_string(source.join("lib.rs")).unwrap();
    let line = root
        .lines()
        .find_map(|line| line.strip_prefix("//! Layers: "));
    let layers: Vec<_> = line
        .expect("lib.rs lists the layers")
        .split(" > ")
        .collect();

    let items = without_tests(root.parse().unwrap());
    for pair in items.windows(2).filter(|pair| is_word(pair.first(), "mod")) {
        let name = pair[1].to_string();
        let is_file = source.join(&name).exists() || source.join(format!("{name}.rs")).exists();
        assert!(
            !is_file || layers.contains(&&*name),
            "`{name}` is no layer of {package}"
        );
    }

    let mut violations = Vec::new();
    for (height, layer) in layers.iter().enumerate() {
        let mut files = 0;
        let mut visit = |file: &Path, depth| {
            files += 1;
            let tokens = fs::read_to_string(file).unwrap().parse().unwrap();
            for name in names_from_root(tokens, depth) {
                if !layers[..=height].contains(&&*name) {
                    violations.push(format!("{} names `crate::{name}`", file.display()));
                }
            }
        };
        let module = source.join(layer);
        let path = if module.is_dir() {
            module
        } else {
            module.with_extension("rs")
        };
        visit_sources(&path, 1, &mut visit);
        assert!(files > 0, "the layer `{layer}` of {package} has no source");
    }
    assert!(
        violations.is_empty(),
        "not in a layer below:\n{}",
        violations.join("\n")
    );
}

#[test]
fn the_front_end_is_layered() {
    check("sarek-macros");
}

#[test]
fn the_compiler_is_layered() {
    check("sarek-core");
}

#[test]
fn the_runtime_is_layered() {
    check("sarek-rt");
}

#[test]
fn every_way_to_name_the_root_is_seen() {
    let source = "
        use crate::{a::X, b::{Y, Z}};
        use super::sibling;
        fn f() -> super::super::c::T { m!(crate::d::g()) }
        mod inner { use super::super::{near, too}; use super::super::super::e; }
        #[cfg(test)] mod tests { use crate::exempt; }
        pub(crate) use crate::f::*;";
    let names = names_from_root(source.parse().unwrap(), 2);
    assert_eq!(names, ["a", "b", "c", "d", "e", "f"]);
}
