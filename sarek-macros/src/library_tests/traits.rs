//! Has rustc confirm which of the library's types have which trait.
//!
//! A table's rows are expressions for a pair of types `(T, U)`, and its columns are bounds on `T`,
//! such as `Clone` or `PartialEq<U>`. rustc answers each cell while it compiles this file, and the
//! solver answers from the library. The test also fails if a type of the library is in no row, or
//! if one of its `impl`s of a trait of std answers no cell.

use std::collections::BTreeSet;

use super::group_of;
use super::harness::{errors, program_with};
use super::inputs::*;
use super::probes::*;
use crate::ids::DefId;
use crate::syntax::DefKind;
use crate::typeck::{EvalResult, Head, ImplSource, Solver, Ty, TyCtxt};

struct Table {
    columns: &'static [&'static str],
    /// Each expression, with rustc's answer for each column.
    rows: Vec<(&'static str, Vec<bool>)>,
    /// Whether the library may lack an `impl` that std has.
    may_lack: bool,
}

/// A `Table`. Each column is a method of `Probe` twice over: the inherent method gives `true`, and
/// wins over the trait's wherever the bound of its `impl` holds.
macro_rules! table {
    ($columns:tt, [$($row:expr),* $(,)?]) => {{
        table!(@declare $columns);
        Table {
            columns: COLUMNS,
            may_lack: false,
            rows: vec![$((stringify!($row), table!(@ask $row, $columns))),*],
        }
    }};
    (@declare [$($column:ident: $bound:path),* $(,)?]) => {
        const COLUMNS: &[&str] = &[$(stringify!($bound)),*];

        struct Probe<T, U>(PhantomData<(T, U)>);

        fn probe<T, U>(_: fn() -> (T, U)) -> Probe<T, U> {
            Probe(PhantomData)
        }

        #[allow(dead_code, reason = "a column may hold in every row")]
        trait Fallback {
            $(fn $column(&self) -> bool { false })*
        }

        impl<T, U> Fallback for Probe<T, U> {}

        $(#[allow(dead_code, reason = "a column may hold in no row")] impl<T: $bound, U> Probe<T, U> {
            fn $column(&self) -> bool { true }
        })*
    };
    (@ask $row:expr, [$($column:ident: $bound:path),* $(,)?]) => {{
        let probe = probe(|| $row);
        vec![$(probe.$column()),*]
    }};
}

/// A table of the traits that have no parameter, with a row for the type of each expression.
macro_rules! types {
    ($($row:expr),* $(,)?) => {
        table!(
            [
                has_clone: Clone, has_copy: Copy, has_hash: Hash, has_default: Default,
                has_partial_eq: PartialEq, has_eq: Eq, has_partial_ord: PartialOrd, has_ord: Ord,
                has_into_iterator: IntoIterator, has_iterator: Iterator,
                has_double_ended: DoubleEndedIterator, has_exact_size: ExactSizeIterator,
            ],
            [$(($row, ())),*]
        )
    };
}

/// A table of each generic type, holding each of the values.
macro_rules! containers {
    ($($x:expr),*) => {
        types![$(
            $x, &*leak($x), leak($x), ($x,), (0u8, $x), [$x], [$x; 0],
            leak([$x]).as_slice(), leak([$x]).as_mut_slice(), Some($x), Ok::<_, u8>($x), Err::<u8, _>($x),
            Reverse($x), Wrapping($x), Saturating($x), Cell::new($x), std::mem::ManuallyDrop::new($x),
            std::mem::discriminant(&$x), bound(0, $x), phantom($x), $x..$x, $x..=$x, $x.., ..$x, ..=$x,
            [$x].into_iter(), leak([$x]).iter(), leak([$x]).iter_mut(), once($x), Some($x).into_iter(),
            leak(Some($x)).iter(), leak(Some($x)).iter_mut(), Ok::<_, u8>($x).into_iter(),
            successors(Some($x), |_| None), plain(0).map(|_| $x).peekable(),
            plain(0).flat_map(|_| [$x]), plain(0).scan($x, |_, x| Some(x))
        ),*]
    };
}

/// A table of each adapter, over each of the iterators.
macro_rules! adapters {
    ($($i:expr),*) => {
        types![$(
            $i, leak($i), $i.map(|x| x), $i.inspect(|_| ()), $i.filter(|_| true), $i.filter_map(Some),
            $i.enumerate(), $i.fuse(), $i.peekable(), $i.skip(1), $i.take(1), $i.step_by(1),
            $i.take_while(|_| true), $i.skip_while(|_| true), $i.map_while(Some), $i.scan((), |_, x| Some(x)),
            $i.chain(spy(0)), spy(0).chain($i), $i.zip(spy(0)), spy(0).zip($i), $i.flat_map(Some),
            spy(0).flat_map(|_| $i), [$i].into_iter().flatten(), $i.map(|_| &0u8).copied(), $i.map(|_| &0u8).cloned()
        ),*]
    };
}

/// A table of arrays, which have `Default` only up to a length.
macro_rules! arrays {
    ($($len:literal)*) => {
        types![$([0u8; $len]),*]
    };
}

fn others() -> Table {
    types![
        half::f16::ONE,
        half::bf16::ONE,
        (),
        false,
        Ordering::Less,
        ..,
        &[0u8],
        leak([0u8]),
        &Some(0u8),
        leak(Some(0u8)),
        &Ok::<u8, u8>(0),
        leak(Ok::<u8, u8>(0)),
        u8::try_from(0u32),
        <[u8; 1]>::try_from(&[0u8][..]),
        (0u8, 0u8, 0u8, 0u8, 0u8, 0u8, 0u8, 0u8, 0u8, 0u8, 0u8, 0u8),
        (
            0u8, 0u8, 0u8, 0u8, 0u8, 0u8, 0u8, 0u8, 0u8, 0u8, 0u8, 0u8, 0u8
        ),
        0..0u8,
        0..0i8,
        0..0u16,
        0..0i16,
        0..0i32,
        0..0u64,
        0..0i64,
        0..0usize,
        0..0isize,
        0..=0u8,
        0..=0i8,
        0..=0u16,
        0..=0i16,
        0..=0i32,
        0..=0u64,
        0..=0i64,
        0..=0usize,
        0..=0isize,
        [0u8].chunks(1),
        [0u8].chunks_exact(1),
        [0u8].windows(1),
        leak([0u8]).chunks_mut(1),
        leak([0u8]).chunks_exact_mut(1),
        spy(0).rev(),
        gappy(0).rev(),
        leak(spy(0)).rev(),
        spy(0).cycle(),
        gappy(0).cycle(),
        gappy(0).cycle().take(1),
        [0u8].iter().copied(),
        [0u8].iter().cloned(),
        leak([0u8].iter()).copied(),
        [[0u8]].iter().flatten(),
        [0u8].rchunks(1),
        [0u8].rchunks_exact(1),
        leak([0u8]).rchunks_mut(1),
        leak([0u8]).split_mut(|_| true),
        [0u8].split(|_| true),
        leak([0u8]).chunk_by_mut(|_, _| true),
        [0u8].chunk_by(|_, _| true),
        std::iter::repeat_with(|| 0u8),
        std::ops::ControlFlow::<u8, f32>::Break(0),
        'a',
        "a",
        "a".split("b"),
        "a".split_whitespace(),
        "a".lines(),
        str::from_utf8(&[0]),
        "a".bytes(),
        "a".chars(),
        "a".char_indices(),
        "a".parse::<u8>(),
        "a".parse::<u8>().unwrap_err().kind().clone(),
        'a'..'b',
        'a'..='b',
        char::try_from(0u32),
        u8::try_from('a'),
        u8::try_from(0u8),
        0f32.classify(),
        NonZero::<u8>::MIN,
        BuildHasherDefault::<Bare>::new(),
        leak([0u8]).get_disjoint_mut([0]),
        [0u8].array_windows::<1>(),
        [0u8].rsplit(|_| true),
        [0u8].splitn(1, |_| true),
        [0u8].split_inclusive(|_| true),
        leak([0u8]).rsplit_mut(|_| true),
        leak([0u8]).split_inclusive_mut(|_| true),
        std::iter::repeat_n(OnlyClone, 1),
        std::iter::once_with(|| 0u8),
        0..0u128,
        repeat(0u8),
        repeat(0u8).take(1),
        repeat(0u8).skip(1),
        (0u8..).take(1),
        std::iter::from_fn(|| Some(0u8)),
    ]
}

/// Device code has fewer of these than std, such as no `From<[T; 5]>` for a tuple.
fn with_parameters() -> Table {
    let table = table!(
        [
            has_eq: PartialEq<U>, has_ord: PartialOrd<U>, has_from: From<U>, has_into: Into<U>,
            has_try_from: TryFrom<U>, has_try_into: TryInto<U>, has_sum: std::iter::Sum<U>,
            has_product: std::iter::Product<U>, has_neg: std::ops::Neg, has_not: std::ops::Not,
            has_add: std::ops::Add<U>, has_add_assign: std::ops::AddAssign<U>,
            has_sub: std::ops::Sub<U>, has_sub_assign: std::ops::SubAssign<U>,
            has_mul: std::ops::Mul<U>, has_mul_assign: std::ops::MulAssign<U>,
            has_div: std::ops::Div<U>, has_div_assign: std::ops::DivAssign<U>,
            has_rem: std::ops::Rem<U>, has_rem_assign: std::ops::RemAssign<U>,
            has_bitand: std::ops::BitAnd<U>, has_bitand_assign: std::ops::BitAndAssign<U>,
            has_bitor: std::ops::BitOr<U>, has_bitor_assign: std::ops::BitOrAssign<U>,
            has_bitxor: std::ops::BitXor<U>, has_bitxor_assign: std::ops::BitXorAssign<U>,
            has_shl: std::ops::Shl<U>, has_shl_assign: std::ops::ShlAssign<U>,
            has_shr: std::ops::Shr<U>, has_shr_assign: std::ops::ShrAssign<U>,
        ],
        [
            (0u32, 0u32), (0i32, &0i32), (&0i32, 0i32), (&0u32, &0u32), (0f32, 0f32), (false, false),
            (0u32, 0u8), (0u8, 0u32), (0f32, 0u16), (0f32, 0u32), (0usize, 0u32), (0u8, false), (0u32, 0f32),
            (Some(0u8), 0u8), (Wrapping(0u8), Wrapping(0u8)), (Wrapping(0u8), 0usize), (Wrapping(0u8), 0u8),
            (Wrapping(0f32), Wrapping(0f32)), (&Wrapping(0u8), &Wrapping(0u8)), (&Wrapping(0u8), &0usize), (Wrapping(0u8), &0u8),
            (Saturating(0u8), Saturating(0u8)), (Saturating(0i8), Saturating(0i8)), (&Saturating(0i8), &Saturating(0i8)), (Saturating(0u8), 0usize),
            (NonZero::<u8>::MIN, NonZero::<u8>::MIN), (NonZero::<u8>::MIN, 0u8), (0u8, NonZero::<u8>::MIN), (0i8, NonZero::<i8>::MIN),
            (NonZero::<i8>::MIN, NonZero::<u8>::MIN), (NonZero::<u32>::MIN, NonZero::<u8>::MIN), (&NonZero::<i8>::MIN, 0u8),
            (false, 0u8), ('a', 0u32), (0u8, 'a'), (0u16, 'a'), (Cell::new(0u8), 0u8),
            (u8::try_from(0u32).unwrap_err(), u8::try_from(0u8).unwrap_err()),
            (Some(0u8), Some(0u8)), (Ok::<u8, u8>(0), Ok::<u8, u8>(0)), (Some(&0u8), &Some(0u8)), (Some(leak(0u8)), leak(Some(0u8))),
            ((0u8, 0u8), [0u8; 2]), ((0u8, 0u8, 0u8), [0u8; 3]), ((0u8, 0u8, 0u8, 0u8), [0u8; 4]),
            ([0u8; 2], (0u8, 0u8)), ([0u8; 3], (0u8, 0u8, 0u8)), ([0u8; 4], (0u8, 0u8, 0u8, 0u8)),
            (&0u8, leak(0u8)), (leak(0u8), &0u8), ([0u8], [0u8; 2]), ([0u8], &[0u8][..]), (&[0u8][..], [0u8]),
            ([0u8], leak([0u8]).as_mut_slice()), (leak([0u8]).as_mut_slice(), [0u8]),
            (0u128, 0u64), (0i128, 0u128), (0u128, 0usize), (0f64, 0u128), ('a', 0u8), ('a', 'a'), (0u32, 'a'), (0i64, 'a'),
            (leak([0u8]), leak([0u8]).as_mut_slice()),
            (&[0u8], &[0u8][..]), (&[0u8][..], &[0u8]),
        ]
    );
    Table {
        may_lack: true,
        ..table
    }
}

/// The library's definitions that the tables have reached.
type Reached = BTreeSet<DefId>;

fn reach_types(ty: &Ty, reached: &mut Reached) {
    if let Head::Adt(def) = ty.head {
        reached.insert(def);
    }
    ty.args().iter().for_each(|arg| reach_types(arg, reached));
}

/// Notes the `impl`s by which the bounds of `def` hold for `args`.
fn reach_impls(solver: &mut Solver, def: DefId, args: &[Ty], reached: &mut Reached) {
    let bounds = solver.tcx.predicates(def);
    for bound in bounds.iter().filter(|bound| bound.value.is_none()) {
        let bound = bound.map(|ty| solver.instantiate(ty, args));
        solver.solve();
        let bound = bound.map(|ty| solver.resolve(ty));
        if let Ok(ImplSource::Impl(found, own)) = solver.select(bound.item, &bound.args) {
            solver.solve();
            reached.insert(found);
            reach_impls(solver, found, &own, reached);
        }
    }
}

/// Whether the solver finds that the bound of `column` holds for the types of `row`.
fn holds(tcx: &TyCtxt, (row, pair): (DefId, &Ty), column: DefId, reached: &mut Reached) -> bool {
    let mut solver = Solver::inside(tcx, row);
    let bound = tcx.predicates(column)[0].subst(pair.args());
    let is_clone = tcx.is_library_item(bound.item, "Clone");
    let is_cell = pair.inner().head == Head::Adt(tcx.library_item("Cell"));
    let holds = match solver.evaluate(|solver| {
        solver.require(bound);
        true
    }) {
        EvalResult::Yes => true,
        EvalResult::No => false,
        // The solver leaves two questions to rustc. Here every closure is `Clone`, and no type of
        // `probes.rs` has a `Copy` or an `Eq` out of sight.
        EvalResult::Unknown => is_clone && !is_cell,
    };
    if holds {
        reach_impls(&mut solver, column, pair.args(), reached);
    }
    holds
}

/// Whether a row must reach this item of the library.
fn needs_a_row(tcx: &TyCtxt, file: &str, def: DefId) -> bool {
    // Sarek's own types are not std's, no program sees the iterator in `iter/loops`, and `deref` has
    // only the references' `impl`s.
    let exempt = "atomic deref device float8 iter/loops matrix shaped tile";
    if exempt.split(' ').any(|prefix| file.starts_with(prefix)) {
        return false;
    }
    match tcx.def(def).kind {
        DefKind::Adt => !["RawPointer", "UntilFailure"].contains(&&*tcx.def(def).name),
        DefKind::Impl if group_of(file).is_some() => tcx.impl_trait_ref(def).is_some_and(|holds| {
            // Stable Rust cannot write `Fn<U>`. For the other traits that have no column, rustc compiles
            // a case that calls each `impl`.
            let without_column = "AsMut AsRef Borrow BorrowMut BuildHasher Debug Deref DerefMut Extend Fn \
                FromIterator FromStr Hasher Index IndexMut RangeBounds";
            let implemented = tcx.def(holds.item);
            implemented.is_public()
                && without_column.split(' ').all(|name| name != &*implemented.name)
                && !tcx.type_of(def).head.adt().is_some_and(|it| tcx.is_library_item(it, "UntilFailure"))
        }),
        _ => false,
    }
}

#[test]
fn library_types_have_the_traits_of_std() {
    let tables = [
        containers!(0u32, 0f32, Bare, OnlyClone),
        adapters!(spy(0), gappy(0), Bare, RangeInclusive::new(0, 0u32)),
        arrays!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33),
        others(),
        with_parameters(),
    ];
    let mut items = String::new();
    for (number, table) in tables.iter().enumerate() {
        for (at, bound) in table.columns.iter().enumerate() {
            items += &format!("fn column{number}_{at}<T: {bound}, U>() {{}}\n");
        }
        for (at, (row, _)) in table.rows.iter().enumerate() {
            items += &format!("fn row{number}_{at}() {{ let pair = {row}; }}\n");
        }
    }
    let (tcx, defs) = program_with(&items);
    let (mut reached, mut failures) = (Reached::new(), Vec::new());
    for (number, table) in tables.iter().enumerate() {
        for (at, (row, answers)) in table.rows.iter().enumerate() {
            let def = defs[&format!("row{number}_{at}")];
            let Some(typed) = tcx.typeck(def) else {
                failures.push(format!("{row}: {}", errors(&tcx)));
                continue;
            };
            let (_, pair) = typed.vars.iter().last().expect("a row declares `pair`");
            reach_types(pair, &mut reached);
            for (at, (bound, expected)) in zip(table.columns, answers).enumerate() {
                let column = defs[&format!("column{number}_{at}")];
                let found = holds(&tcx, (def, pair), column, &mut reached);
                if found != *expected && (found || !table.may_lack) {
                    failures.push(format!("{row}: `{bound}` is {expected} in std"));
                }
            }
        }
    }
    for (file, unit) in tcx.library_files() {
        for def in tcx.contents(unit) {
            let item = tcx.def(def);
            if needs_a_row(&tcx, file, def) && !reached.contains(&def) {
                let ty = tcx.type_of(def).display(&tcx, Some(def));
                failures.push(format!(
                    "no row reaches `{}` of `{ty}` in {file}.rs",
                    item.name
                ));
            }
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
