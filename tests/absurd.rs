//! Absurd source meets a limit of `docs/language.md` or compiles, in both cases quickly.
//!
//! The sources are too large to keep, so this writes each one and runs rustc on it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, thread};

/// Each case takes a second or two, and would take minutes or years without its limit.
const PATIENCE: Duration = Duration::from_secs(60);

/// The last library that cargo built before this program, which is beside its dependencies.
fn library(program: &Path) -> PathBuf {
    let age = |path: &Path| path.metadata().unwrap().modified().unwrap();
    let files = fs::read_dir(program.parent().unwrap()).unwrap();
    let builds = files.map(|file| file.unwrap().path()).filter(|path| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.starts_with("libsarek-") && name.ends_with(".rlib") && age(path) <= age(program)
    });
    let newest = builds.max_by_key(|path| age(path));
    newest.expect("cargo has built the library")
}

/// rustc's exit code and errors.
fn check(source: &str) -> (Option<i32>, String) {
    let program = env::current_exe().unwrap();
    let (built, name) = (program.parent().unwrap(), thread::current());
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name.name().unwrap());
    let (file, errors) = (folder.join("absurd.rs"), folder.join("errors"));
    fs::create_dir_all(&folder).unwrap();
    fs::write(&file, format!("use sarek::prelude::*;\n{source}")).unwrap();
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args(["--edition=2024", "--crate-type=lib", "--emit=metadata"])
        .args(["--error-format=short", "--allow=warnings", "--out-dir"])
        .args([&folder, &file])
        .arg(format!("-Ldependency={}", built.display()))
        .arg(format!("--extern=sarek={}", library(&program).display()))
        .stderr(File::create(&errors).unwrap())
        .spawn()
        .unwrap();
    let start = Instant::now();
    while rustc.try_wait().unwrap().is_none() && start.elapsed() < PATIENCE {
        thread::sleep(Duration::from_millis(10));
    }
    _ = rustc.kill();
    let code = rustc.wait().unwrap().code();
    (code, fs::read_to_string(errors).unwrap())
}

#[track_caller]
fn assert_refused(limit: &str, source: &str) {
    let (code, errors) = check(source);
    let is_named = errors.lines().next().is_some_and(|e| e.contains(limit));
    assert!(
        code == Some(1) && is_named,
        "{source:.300}\n{code:?} {errors:.900}"
    );
}

#[track_caller]
fn assert_compiles(source: &str) {
    let (code, errors) = check(source);
    assert!(code == Some(0), "{source:.300}\n{code:?} {errors:.900}");
}

/// A kernel in which `x` is a number and `y` a buffer.
fn kernel(body: &str) -> String {
    format!("#[kernel] fn k(x: u32, y: &mut [u32]) {{ {body} }}")
}

/// The same, with a module of device items.
fn kernel_with(items: &str, body: &str) -> String {
    format!("#[device] mod m {{ {items} }} use m::*; {}", kernel(body))
}

/// `body`, with what stands between `«` and `»` written `count` times.
fn repeated(count: usize, body: &str) -> String {
    let parts = body.split(['«', '»']).enumerate();
    let times = |at| if at % 2 == 1 { count } else { 1 };
    parts.map(|(at, part)| part.repeat(times(at))).collect()
}

/// `first`, and then `count` items in which `#` is the item's number and `$` the one before it.
fn chain(first: &str, count: usize, item: &str) -> String {
    let numbered = |at: usize| {
        item.replace('#', &at.to_string())
            .replace('$', &(at - 1).to_string())
    };
    (1..=count)
        .map(numbered)
        .fold(first.into(), |all, item| all + "\n" + &item)
}

#[test]
fn nesting() {
    for body in [
        "y[0] = «(»x«)»;",
        "y[0] = «!»x;",
        "«{»«}»",
        "«if y[0] > x {» y[0] = 1; «}»",
        "«while y[0] > x {» y[0] -= 1; «}»",
        "y[0] = «match x { 0 => 1, _ => » x «}»;",
        "let mut u = (); «u = »();",
        "«return »;",
        "let _: Option<«& »u32> = None;",
        "let _: «Option<»u32«>» = None;",
        "let _: Option<«[»u32«; 1]»> = None;",
        "let «(»_«)» = x;",
    ] {
        assert_compiles(&kernel(&repeated(120, body)));
        assert_refused("nests at most 128", &kernel(&repeated(400, body)));
    }
    for body in [
        "let f = «|| »x;",
        "let _: «fn() -> »u32;",
        "assert!(«!»true);",
    ] {
        assert_refused("nests at most 128", &kernel(&repeated(400, body)));
    }
    let argument = repeated(400, "#[kernel(block = «-»1)] fn k() {}");
    assert_refused("nests at most 128", &argument);
}

#[test]
fn long_rows() {
    for body in [
        "y[0] = x« + x»;",
        "y[0] = x« as u32»;",
        "y[0] = x«.reverse_bits()»;",
        "«if x == 1 {} else »{}",
    ] {
        assert_compiles(&kernel(&repeated(240, body)));
        assert_refused("at most 256 deep", &kernel(&repeated(400, body)));
        assert_refused("4096 tokens in a row", &kernel(&repeated(5000, body)));
    }
}

#[test]
fn giant_unrolled_loops_stay_loops() {
    assert_compiles(&kernel("#[unroll] for i in 0..1 << 40 { y[i] += x; }"));
    let nests = "«#[unroll] for i in 0..16 {» y[i] += x; «}»";
    assert_compiles(&kernel(&repeated(20, nests)));
    let copies = "«#[unroll(1024)] for i in 0..x as usize {» y[i] += x; «}»";
    assert_compiles(&kernel(&repeated(4, copies)));
}

#[test]
fn inlining() {
    let first = "pub fn g0(x: u32) -> u32 { x * x + 1 }";
    let doubling = chain(first, 60, "pub fn g#(x: u32) -> u32 { g$(g$(x)) }");
    let doubling = kernel_with(&doubling, "y[0] = g60(x);");
    assert_compiles(&doubling);
    let inlined = doubling.replace("pub fn", "#[inline(always)] pub fn");
    assert_refused("400000 expressions", &inlined);
    let closures = "let f = |v: u32| v * v + 1; «let f = |v| f(f(v));» y[0] = f(x);";
    assert_refused("400000 expressions", &kernel(&repeated(40, closures)));
    let deep = chain(first, 100, "pub fn g#(x: u32) -> u32 { g$(x) }");
    assert_refused("at most 96 deep", &kernel_with(&deep, "y[0] = g100(x);"));
    let nested = repeated(100, "pub fn g#(x: u32) -> u32 { «!»g$(x) }");
    let nested = kernel_with(&chain(first, 9, &nested), "y[0] = g9(x);");
    assert_refused("at most 768 deep", &nested);
    let shuffled = "y[0] = subgroup::shuffle([x; 3000], 1)[x as usize];";
    assert_refused("512 barriers", &kernel(shuffled));
}

#[test]
fn huge_arrays() {
    for (limit, body) in [
        (
            "262144 scalars",
            "let mut a = [[x; 1 << 20]; 1 << 20]; a[0][x as usize] = 1;",
        ),
        ("262144 scalars", "shared::<[u32; 1 << 30]>()[0] = x;"),
        (
            "2^32 elements",
            "let mut a = [x; 1 << 40]; a[x as usize] = 1;",
        ),
        ("16 MiB", "«let mut a = [x; 1 << 18]; a[x as usize] = 1;»"),
        ("32 numbers", "println!(\"{:?}\", [x; 1 << 18]);"),
        (
            "400000",
            "let [_, rest @ ..] = [x; 1 << 18]; y[0] = rest[x as usize];",
        ),
    ] {
        assert_refused(limit, &kernel(&repeated(17, body)));
    }
    let mapped = "let a = [x; 1 << 18].map(|v| v + 1); y[0] = a[x as usize];";
    assert_compiles(&kernel(mapped));
}

#[test]
fn types_that_grow() {
    let parts = "2048 parts";
    assert_refused(
        parts,
        &kernel(&repeated(12, "let t = x; «let t = (t, t);»")),
    );
    let aliases = chain("pub type T0 = u32;", 14, "pub type T# = (T$, T$);");
    assert_refused(parts, &kernel_with(&aliases, "let _: Option<T14> = None;"));
    let structs = chain("pub struct S0(u32);", 12, "pub struct S#(S$, S$);");
    let buffer = "#[kernel] fn k(z: &mut [m::S12]) { z.swap(0, 1); }";
    assert_refused(parts, &format!("#[device] mod m {{ {structs} }} {buffer}"));
    let recursion = "pub fn g<T: Copy>(t: T) { g((t, t)) }";
    assert_refused(parts, &kernel_with(recursion, "g(x);"));
    let forks = "pub trait A {} pub struct W<T>(T); pub struct V<T>(T); pub fn g<T: A>() {}
        impl<T> A for W<T> where W<W<T>>: A, W<V<T>>: A {}";
    assert_refused("2048 at once", &kernel_with(forks, "g::<W<u8>>();"));
}

#[test]
fn chains_of_items() {
    let (first, limit) = ("pub const C0: u32 = 1;", "each need the next");
    let constants = |count| chain(first, count, "pub const C#: u32 = C$ + 1;");
    assert_compiles(&kernel_with(&constants(120), "y[0] = C120;"));
    assert_refused(limit, &kernel_with(&constants(200), "y[0] = C200;"));
    assert_refused("smaller modules", &kernel_with(&constants(1500), ""));
    let deep = chain(first, 30, &repeated(240, "pub const C#: u32 = C$« + 1»;"));
    assert_refused(limit, &kernel_with(&deep, "y[0] = C30;"));
    let aliases = chain("pub type T0 = u32;", 200, "pub type T# = T$;");
    assert_refused(limit, &kernel_with(&aliases, "y[0] = x as T200;"));
    let endless = "pub const C: u32 = { let mut i = 1; while i % 2 == 1 { i ^= 2; } i };";
    assert_refused("20000000 steps", &kernel_with(endless, "y[0] = C;"));
}
