//! What rustc's command line says about the crate being compiled.
//!
//! A procedural macro runs in the compiler's process, which compiles one crate. An editor runs the
//! macro in a server of its own, with no such command line.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

/// The process's arguments, with each `@file` followed by the lines of that file.
static ARGUMENTS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut arguments = Vec::new();
    for argument in std::env::args_os().filter_map(|argument| argument.into_string().ok()) {
        let listed = argument.strip_prefix('@').map(std::fs::read_to_string);
        arguments.push(argument);
        if let Some(Ok(text)) = listed {
            arguments.extend(text.lines().map(String::from));
        }
    }
    arguments
});

/// The values of an option, which may be written `-C value`, `-Cvalue` or `--extern=value`.
fn values<'a>(arguments: &'a [String], option: &str) -> Vec<&'a str> {
    let mut values = Vec::new();
    for (at, argument) in arguments.iter().enumerate() {
        match argument.strip_prefix(option) {
            Some("") => values.extend(arguments.get(at + 1).map(String::as_str)),
            Some(joined) => values.push(joined.trim_start_matches('=')),
            None => {}
        }
    }
    values
}

/// Whether the macro runs in a compiler, and not in an editor that only shows its errors.
pub fn is_compiling() -> bool {
    let is_compilers =
        |text: &String| text == "-" || text.starts_with('@') || text.starts_with("--crate-");
    root_file().is_some() || ARGUMENTS.iter().any(is_compilers)
}

/// The file that rustc was given. There is none in an editor, or for source on standard input.
pub fn root_file() -> Option<&'static Path> {
    static ROOT: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        let mut files = ARGUMENTS
            .iter()
            .filter(|argument| argument.ends_with(".rs"));
        files.find_map(|file| Path::new(file).canonicalize().ok())
    });
    ROOT.as_deref()
}

/// Whether the crate is built without optimisation and with debug assertions, as by plain `cargo build`.
pub fn is_debug_build() -> bool {
    is_debug(&ARGUMENTS)
}

fn is_debug(arguments: &[String]) -> bool {
    let rules_out = |option: &str| match option.split_once('=') {
        Some(("opt-level", level)) => level != "0",
        Some(("debug-assertions", setting)) => ["n", "no", "off", "false"].contains(&setting),
        _ => false,
    };
    !arguments.iter().any(|argument| argument == "-O")
        && !values(arguments, "-C").into_iter().any(rules_out)
}

/// Whether the crate has a dependency of this name.
pub fn is_dependency(name: &str) -> bool {
    let externs = values(&ARGUMENTS, "--extern");
    let mut names = externs
        .iter()
        .filter_map(|value| value.split('=').next()?.rsplit(':').next());
    names.any(|known| known == name)
}

pub fn is_before_2021() -> bool {
    matches!(values(&ARGUMENTS, "--edition")[..], ["2015" | "2018"])
}

/// The name of the `sarek` crate, which the user's manifest may have changed.
pub fn sarek_name() -> &'static str {
    static NAME: LazyLock<&str> = LazyLock::new(|| name_of_sarek(&ARGUMENTS).unwrap_or("sarek"));
    &NAME
}

/// The name in `--extern NAME=folder/libsarek-HASH.rlib`, which may follow options such as `priv:`.
fn name_of_sarek(arguments: &[String]) -> Option<&str> {
    values(arguments, "--extern").into_iter().find_map(|value| {
        let (name, library) = value.split_once('=')?;
        let stem = Path::new(library).file_stem()?.to_str()?;
        let is_sarek = stem == "libsarek" || stem.starts_with("libsarek-");
        name.rsplit(':').next().filter(|_| is_sarek)
    })
}

/// The path of that crate.
pub fn sarek() -> TokenStream {
    let name = Ident::new(sarek_name(), Span::call_site());
    quote!(::#name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split(' ').map(String::from).collect()
    }

    #[test]
    fn sarek_is_found_by_its_library() {
        let others = "rustc --extern proc_macro --extern sarek=deps/libsarek_rt-1f.rmeta";
        assert_eq!(name_of_sarek(&words(others)), None);
        for option in [
            "--extern gpu=a=b/libsarek-1f.rmeta",
            "--extern=priv:gpu=libsarek.rlib",
        ] {
            assert_eq!(
                name_of_sarek(&words(&format!("{others} {option}"))),
                Some("gpu")
            );
        }
    }

    #[test]
    fn a_debug_build_neither_optimises_nor_drops_assertions() {
        for debug in [
            "rustc a.rs",
            "rustc -C debuginfo=2 -Copt-level=0 -C debug-assertions=on",
        ] {
            assert!(is_debug(&words(debug)), "{debug}");
        }
        for other in [
            "rustc -O",
            "rustc -C opt-level=s",
            "rustc -Cdebug-assertions=off",
        ] {
            assert!(!is_debug(&words(other)), "{other}");
        }
    }
}
