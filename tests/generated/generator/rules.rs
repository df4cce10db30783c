//! Templates for expressions and statements, by their type. [`crate::template`] explains the holes.
//!
//! Rust leaves the bits of a NaN unspecified, so `tidy` stands before whatever can see them.

use crate::ty::Ty;

type Table = &'static [&'static str];

/// The tables for one type. A table that is listed twice is picked twice as often.
pub fn of(ty: &Ty) -> Vec<Table> {
    let mut tables = match ty {
        Ty::Bool => vec![COMPARISONS, COMPARISONS, LOGIC, PREDICATES],
        Ty::Int(name) => {
            let sign = if ty.is_signed() { SIGNED } else { UNSIGNED };
            let mut tables = vec![
                ARITHMETIC,
                CASTS,
                INT_OPERATORS,
                INT_OPERATORS,
                INT_METHODS,
                INT_METHODS,
                WIDE,
                sign,
            ];
            tables.extend((*name == "u32").then_some(COUNTS));
            tables.extend((*name == "usize").then_some(LENGTHS));
            tables
        }
        Ty::Float(_) => vec![
            ARITHMETIC,
            CASTS,
            FLOAT_OPERATORS,
            FLOAT_METHODS,
            FLOAT_METHODS,
        ],
        Ty::Half(_) => vec![HALVES],
        Ty::Ordering => return vec![ORDERINGS],
        Ty::Level => return vec![LEVELS],
        Ty::Option(inner) if inner.is_int() => vec![OPTIONS, CHECKED],
        Ty::Option(_) => vec![OPTIONS],
        Ty::Array(..) => vec![ARRAYS],
        Ty::Pair(_) => vec![PAIRS],
        Ty::Either(_) => vec![EITHERS],
        Ty::Vector(..) => vec![VECTORS],
        Ty::Tuple(_) | Ty::Slice(_) => Vec::new(),
    };
    tables.extend((ty.is_ord() && !ty.is_int()).then_some(ORDERED));
    tables
}

pub const ANY: Table = &[
    "$option(T).unwrap_or(@T)",
    "$option(T).unwrap_or_else($fn_mut(T))",
    "$option(T).or(Some(@T)).unwrap()",
    "$option(A).map_or(#T, $fn_mut(A,T))",
    "(*$seq(T).$one(first last)().unwrap_or(&#T))",
    "$seq(T).get($small(5) as usize).copied().unwrap_or(@T)",
    "apply(#A, $fn_mut(A,T))",
    "twice(#T, $fn_mut(T,T))",
    "core::mem::replace(&mut $mut(T), @T)",
    "({ *$mut(T).itself() })",
    "(*longer(&$seq(T), &$seq(T)).first().unwrap_or(&#T))",
    "cycled(&#T, `&#T, `&#T, `$small(5))",
    "nth_of($array(T), $small(4) as usize)",
    "Pair::new(#T, $A).into_first()",
    "(*Pair::new($A, #T).second())",
    "Either::Both(#T, $A).left().unwrap()",
    "#T.clone()",
    "({ let mut both = Buffered::new(#T, #T); *both = #T; pick(@B, *both, both.written) })",
    "({ let mut both = Buffered::new($array(T), $array(T)); both.reverse(); both.written[0] = both[$Z % 3]; both.written[$Z % 3] })",
    "constantly(#T)()",
    "both(#B.then_some(#T).ok_or(#I), $option(A)).unwrap_or(@T)",
    "(match #B.then_some(#T).ok_or(#T) { Ok(kept) | Err(kept) => kept })",
    "({ fn last<V: Copy, const N: usize>(all: &[V; N]) -> V { all[N - 1] } last(&[#T, `@T]) })",
    "({ use core::mem::swap as trade; let mut two = (#T, #T); trade(&mut two.0, &mut two.1); two.1 })",
    "({ let mut kept = #T; let mut step = move |new| core::mem::replace(&mut kept, new); let mut twin = step; step(#T); see(twin(#T), h); step(kept) })",
    "({ let mut stack = Stack::<~T, 2>::filled(@T); stack.push(@T); if @B { stack.pop(); } stack.push(@T); stack.into_top() })",
];

/// Values that change behind a shared reference, or that are seen as parts of another shape.
pub const VIEWS: Table = &[
    "({ let cell = core::cell::Cell::new(#T); let alias = &cell; if @B { alias.set(#T); } cell.get() })",
    "({ let cells = $array(T).map(core::cell::Cell::new); cells[$Z % 3].swap(&cells[0]); cells[$Z % 2].get() })",
    "({ let both = (&core::cell::Cell::new(#T), Some(core::cell::Cell::new(#T))); if let Some(inner) = &both.1 { pick(@B, both.0, inner).set(#T); see(inner.get(), h); } both.0.get() })",
    "({ let cell = core::cell::Cell::new(#T); let step = move |new| cell.replace(new); let twin = step.clone(); step(#T); see(twin(#T), h); step(#T) })",
    "({ let mut all = [$array(T); 2]; for [x, y] in all.as_flattened_mut()[$Z % 3..].as_chunks_mut().0 { core::mem::swap(x, y); } all[$Z % 2][$Z % 3] })",
    "$seq(T).as_rchunks::<2>().1.last().map_or(#T, $pure()|pair| pair[0])",
    "({ let mut slot = $option(T); slot.as_mut_slice().fill(#T); slot.as_slice().first().copied().unwrap_or(@T) })",
    "({ let mut all = $array(T); if let Ok([x, y]) = all.get_disjoint_mut([$Z % 4, $Z % 3]) { *x = *y; } all[$Z % 3] })",
    "({ let all = $array(T); let mut rest = &all[..]; rest.split_off(..$Z % 4); rest.split_off_last().copied().unwrap_or(@T) })",
    "({ let mut kept = core::mem::ManuallyDrop::new(#T); if @B { *kept = #T; } *kept })",
];

/// These keep a loose type loose.
pub const THROUGH: Table = &[
    "see(?T, h)",
    "see(?T, h)",
    "see(?T, h)",
    "pick(@B, ?T, $T)",
    "(*pick(@B, &{ ?T }, &{ $T }))",
    "(?T, $A).0",
    "[?T, $T][$Z % 2]",
    "(**&&{ ?T })",
    "({ let same = |x| x; same(?T) })",
    "({ let flip = |x, y| (y, x); flip($A, ?T).0 })",
    "({ let late; if @B { late = ?T; } else { late = $T; } late })",
    "({ let mut slot = None; slot = Some(?T); slot.unwrap() })",
];

/// References that pass through iterators, closures and enums.
pub const BORROWING: Table = &[
    "(*$seq(T).iter().$one(min max)_by_key($pure()|each| each.weight() % 3).unwrap())",
    "(*$seq(T).iter().chain(&$seq(T)).$pure()rev().nth($small(2) as usize).unwrap())",
    "(*$seq(T).iter().fold(&#T, $pure()|kept, each| if each.weight() > kept.weight() { each } else { kept }))",
    "$seq(T).iter().$pure()filter(|&each| each.weight() & 1 == 0 || @B).last().copied().unwrap_or(@T)",
    "$seq(T).iter().flat_map($pure()|outer| (0..2).map(|at| if at == 0 { *outer } else { #T })).nth($small(5) as usize).unwrap_or(@T)",
    "$seq(T).iter().flat_map($pure()|&outer| [outer, #T]).skip($small(3) as usize).next().unwrap_or(@T)",
    "[$option(T), $option(T)].iter().flatten().last().copied().unwrap_or(@T)",
    "$seq(T).iter().scan(#T, $pure()|kept, each| Some(core::mem::replace(kept, *each))).last().unwrap()",
    "$seq(T).chunks(2).map($pure()|chunk| chunk[chunk.len() - 1]).$one(next last)().unwrap()",
    "$seq(T).windows(2).find_map($pure()|pair| (pair[0] < pair[1]).then(|| pair[1])).unwrap_or(@T)",
    "(match Either::of($small(4), &{ #T }, &[#T, #T]) { Either::Left(one) | Either::Right { value: [_, one] } => *one, Either::Both(_, &[one, _]) => one, _ => #T })",
    "({ let (all, mut older, mut newer) = ($array(T), None, None); for each in &all { older = newer; newer = Some(|| *each); } older.unwrap()() })",
    "({ let (all, mut kept) = ($array(T), [None; 2]); for (at, each) in all.iter().enumerate() { kept[at % 2] = Some(each); } *kept[$Z % 2].unwrap() })",
    "({ let (first, second) = (#T, #T); let both = (&first, &second); let mut far = &both.0; for _ in 0..$small(2) { far = &both.1; } **far })",
    "({ let outer = #T; let mut near = &outer; let mut last = outer; for each in $array(T) { near = if @B { &each } else { &outer }; last = *near; } last })",
    "({ let mut slot = $option(T); *slot.get_or_insert(@T) })",
    "({ let mut slot = $option(T); if let Some(inner) = slot.as_mut() { *inner = @T; } slot.unwrap_or(@T) })",
    "({ let mut all = [$array(T); 2]; let [front, back] = &mut all; pick(@B, front, back)[$Z % 3] = @T; all[$Z % 2][$Z % 3] })",
];

/// Integers whose types travel a long way.
pub const INFERRED: Table = &[
    "(0..3).map($pure()|at| at * 100 + 100).fold(?T, |sum, each| sum + each / 3)",
    "[1, 200].iter().map($pure()|each| each << 7 >> 3).sum::<~T>()",
    "[100, 100, 57].iter().$one(sum product)::<~T>()",
    "({ let mut total = 0; for at in 0..3 { total += !at >> 2; } total ^ ?T })",
    "({ let big = 1 << 31; let wide = big as u64 >> 33; (big | ?T) + wide as ~T })",
    "({ let scaled = |by| 100 * 3 / 2 + by; let sum: ~T = scaled(#T); sum })",
    "({ let (x, y) = (0x7f + 1, !0); let half = (x / 2, y / 2); pick(@B, half.0, half.1) + ?T })",
    "({ let mut table = [Default::default(); 2]; table[1] = ?T; table[0] + table[1] })",
    "({ let mut best = None; for each in [3, 127 + 2, 5] { if best < Some(each) { best = Some(each); } } best.unwrap_or(?T) })",
    "({ let made: [_; 3] = core::array::from_fn(|at| (at * 200) as _); pick(@B, made[2], #T) })",
    "(?T + *&&100 * &3 / 7)",
    "({ const N: usize = 1 + ~T::BITS as usize / 32; let all = [#T; N]; all[N - 1] + all.len() as ~T })",
    "({ let narrowed: Option<~T> = #I.try_into().ok(); narrowed.unwrap_or_default() })",
];

const ORDERED: Table = &[
    "Ord::$one(min max)(#T, @T)",
    "core::cmp::$one(min max)(#T, @T)",
];

const ARITHMETIC: Table = &[
    "(?T $one(+ - *) $T)",
    "($T $one(+ - *) ?T)",
    "(?T + $T * $T - $T)",
    "(&{ #T } $one(+ - *) #T)",
    "(#T $one(+ - *) &{ #T })",
    "square(?T)",
    "Vector([#T, $T]).dot(Vector([@T, @T]))",
    "#T.doubled()",
    "<~T as Ring>::$one(ONE ZERO)",
];

const CASTS: Table = &[
    "(#N as ~T)",
    "(#N as ~T)",
    "(($N $one(+ - *) $N) as ~T)",
    "(#N as ~I as ~T)",
    "(#N as ~F as ~T)",
];

/// Integers that pass through 128 bits, a carry or a `char`.
const WIDE: Table = &[
    "((((#T as u128) * (#I as u128) $one(+ -) (#N as u128)) $one(<< >>) #W >> $small(70)) as ~T)",
    "((((#T as i128) << 61) $one(/ %) ((#I as i128) | 2)) as ~T)",
    "(((((#I as u128) << 64) ^ (#T as u128)) $one(/ %) ((#N as u128) | 1)) as ~T)",
    "(((#N as i128).$one(wrapping_mul saturating_mul min abs_diff)((#I as i128) << 70) >> 64) as ~T)",
    "((((#I as $one(u128 i128)) << 50) as ~F) as ~T)",
    "((#T as u64).carrying_mul(#I as u64, #I as u64).$one(0 1) as ~T)",
    "((#T as u32).$one(carrying_add borrowing_sub)(#W, #B).$one(0 1) as ~T)",
    "((#I as u8 as char).to_ascii_uppercase().to_digit(36).unwrap_or(#W) as ~T)",
    "(core::num::Saturating(#T) $one(+ - *) core::num::Saturating(@T)).0",
];

const INT_OPERATORS: Table = &[
    "(?T $one(& | ^) $T)",
    "($T $one(& | ^) ?T)",
    "(?T $one(<< >>) $I)",
    "(?T $one(<< >>) $small(70))",
    "(?T $one(/ %) ($T | 1))",
    "(?T $one(/ %) $one(1 2 3 7 8 10 64 127))",
    "(?T $one(/ %) $T)",
    "(!?T)",
    "(#B as ~T)",
    "(#D as ~T)",
    "(Level::of(#I as u8) as ~T)",
];

const INT_METHODS: Table = &[
    "#T.wrapping_$one(add sub mul)(@T)",
    "#T.saturating_$one(add sub mul)(@T)",
    "#T.$one(wrapping_div wrapping_rem saturating_div div_euclid rem_euclid)(#T | 1)",
    "#T.wrapping_$one(div rem)_euclid(#T | 1)",
    "#T.$one(wrapping_neg swap_bytes reverse_bits to_be)()",
    "#T.$one(wrapping_shl wrapping_shr rotate_left rotate_right)(@W)",
    "#T.$one(pow wrapping_pow saturating_pow)($small(70) as u32)",
    "#T.$one(min max midpoint)(@T)",
    "~T::$one(min max wrapping_add)(@T, @T)",
    "#T.clamp($one(0 1 5), #T.max(5))",
    "see(#T.overflowing_$one(add sub mul)(@T), h).0",
    "see(#T.overflowing_$one(div rem)(#T | 1), h).0",
    "see(#T.overflowing_$one(shl shr pow)($small(70) as u32), h).0",
    "see(#T.overflowing_neg(), h).0",
    "see(#T.checked_$one(add sub mul div rem)(@T), h).unwrap_or(@T)",
    "~T::try_from(#I).unwrap_or(@T)",
    "~T::from_$one(le be)_bytes(#T.to_$one(le be)_bytes())",
];

const SIGNED: Table = &[
    "(-?T)",
    "(-?T)",
    "#T.$one(abs signum wrapping_abs saturating_abs saturating_neg)()",
    "#T.$one(wrapping saturating)_$one(add sub)_unsigned(@U)",
    "see(#T.overflowing_abs(), h).0",
    "#T.checked_abs().unwrap_or(@T)",
    "#U.cast_signed()",
];

const UNSIGNED: Table = &[
    "#S.unsigned_abs()",
    "#S.abs_diff(@S)",
    "#T.abs_diff(@T)",
    "#T.$one(div_ceil next_multiple_of)(#T | 1)",
    "#T.$one(wrapping saturating)_add_signed(@S)",
    "(#T >> 1u8).next_power_of_two()",
    "#T.checked_next_power_of_two().unwrap_or(@T)",
    "#T.isqrt()",
    "core::num::NonZero::new(#T).map_or(#T, $pure()|by| #T % by)",
    "#S.cast_unsigned()",
];

const COUNTS: Table = &[
    "#I.$one(count leading trailing)_$one(ones zeros)()",
    "#I.max(1).$one(ilog2 ilog10)()",
    "#I.checked_$one(ilog2 ilog10)().unwrap_or(@T)",
    "tidy(#F as f32).to_bits()",
    "~I::BITS",
    "#A.weight()",
];

const LENGTHS: Table = &[
    "$seq(A).len()",
    "$seq(A)[$small(2) as usize..].len()",
    "length($array(A))",
    "(hashed(&(#I, $option(I), $array(I), Either::of($small(4), #I, Level::of($small(4))))) as usize)",
    "size_of::<(u8, Option<~O>)>()",
];

const CHECKED: Table = &[
    "#E.checked_$one(add sub mul div rem div_euclid rem_euclid)(@E)",
    "#E.checked_$one(shl shr pow)($small(70) as u32)",
    "#E.checked_neg()",
    "~E::try_from(#I).ok()",
];

const FLOAT_OPERATORS: Table = &[
    "(?T / $T)",
    "($T / ?T)",
    "(-?T)",
    "(?T * $T + $T)",
    "(?T % $T)",
];

const FLOAT_METHODS: Table = &[
    "#T.$one(abs sqrt recip signum fract to_degrees to_radians)()",
    "#T.$one(floor ceil trunc round round_ties_even)()",
    "~T::from(#H)",
    "#T.mul_add(@T, @T)",
    "#T.copysign(tidy(#T))",
    "#T.$one(least most)(@T)",
    "#T.$one(min max)($one(1.0 -2.5 1e9))",
    "#T.clamp($one(-1.0 0.5), $one(0.5 100.0))",
    "#T.$one(div_euclid rem_euclid)(@T)",
    "tidy(~T::from_bits(tidy(#T).to_bits() ^ #U))",
    "core::~T::consts::$one(PI E LN_2)",
];

const HALVES: Table = &[
    "(#T $one(+ - * /) #T)",
    "(#T $one(+ - * / %) #T)",
    "(-#T)",
    "~T::from_f32(#F as f32)",
    "~T::from(#I as i8)",
    "#T.signum()",
    "#T.$one(min max)(~T::ONE)",
];

const COMPARISONS: Table = &[
    "($N $one(== != < <= > >=) $N)",
    "(#N $one(== != < <= > >=) $N)",
    "(#A `$one(== != < <= > >=) #A)",
    "({ #A } $one(== != < <= > >=) #A)",
    "#A.`$one(eq ne lt le gt ge)(&#A)",
    "(&#A `$one(== <) &#A)",
    "(Some(Backwards(#O)).clone() $one(== != < >=) Some(Backwards(#O)))",
    "($seq(A)[..] $one(== != < >=) $seq(A)[..])",
];

const LOGIC: Table = &[
    "(#B $one(&& ||) #B)",
    "(#B $one(&& ||) #B)",
    "(#B $one(& | ^ == <) #B)",
    "(#B && #B || #B)",
    "(!#B)",
];

const PREDICATES: Table = &[
    "#F.is_$one(nan finite infinite normal)()",
    "tidy(#F).is_sign_$one(positive negative)()",
    "(#I as i16).is_$one(positive negative)()",
    "(#I as u32).is_power_of_two()",
    "$option(A).is_$one(some none)()",
    "$option(A).is_$one(some_and none_or)($fn_mut(A,B))",
    "#D.is_$one(eq ne lt le gt ge)()",
    "(#N$one(.. ..=)#N).contains(&#N)",
    "$seq(A).contains(&#A)",
    "$seq(A)[1..].is_empty()",
];

const ORDERINGS: Table = &[
    "Ord::cmp(&#O, `&#O)",
    "#I.`cmp(&#I)",
    "PartialOrd::partial_cmp(&#A, `&#A).unwrap_or(@T)",
    "tidy(#F).total_cmp(&tidy(#F))",
    "#T.reverse()",
    "#T.then(@T)",
    "#T.then_with($fn_mut(T))",
];

const LEVELS: Table = &[
    "Level::of(#I as u8)",
    "#T.next()",
    "(!#T)",
    "Level::from(#B)",
];

const OPTIONS: Table = &[
    "#B.then_some(?E)",
    "#B.then($fn_mut(E))",
    "$option(A).map($fn_mut(A,E))",
    "$option(A).and_then($fn_mut(A,T))",
    "#T.filter($fn_mut(&E,B))",
    "#T.$one(or xor and)(#T)",
    "#T.or_else($fn_mut(T))",
    "#T.as_ref().copied()",
    "#T.zip($option(A)).map(|(kept, _)| kept)",
    "Some(#T).flatten()",
    "$mut(T).take()",
    "$mut(T).replace(@E)",
    "$seq(E).get($small(5) as usize).copied()",
    "$seq(E).get($small(3) as usize..$small(5) as usize).and_then(|part| part.last()).copied()",
    "$seq(E).split_$one(first last)().map(|(end, _)| *end)",
    "given(#T, $option(A))",
];

const ARRAYS: Table = &[
    "({ let made: ~T = core::array::from_fn($fn_mut(Z,E)); made })",
    "#T.map($fn_mut(E,E))",
    "reversed(?T)",
];

const PAIRS: Table = &[
    "Pair::new(?E, ?G)",
    "Pair::new(?G, ?E).flipped()",
    "(Pair { second: ?G, ..?T })",
];

const EITHERS: Table = &[
    "Either::of($small(4), ?E, ?G)",
    "Either::of($small(4), ?G, ?E).flipped()",
];

const VECTORS: Table = &["(#T $one(+ -) #T)", "(#T * #E)", "<~T>::splat(@E)"];

/// Statements, for a `T` that is any type.
pub const STATEMENTS: Table = &[
    "core::mem::swap(&mut $mut(T), &mut $mut(T));",
    "overwrite(&mut $mut(T), @T, @B);",
    "{ let value: ~T = @T; *pick(@B, &mut $mut(T), &mut $mut(T)) = value; }",
    "$seq_mut(A).swap(0, $small(2) as usize);",
    "$seq_mut(A).fill(@A);",
    "$seq_mut(A).reverse();",
    "$seq_mut(A)[..1].copy_from_slice(&$seq(A)[$one(..1 ..=0 0..1 1..2)]);",
    "shift(&mut $seq_mut(A), @A);",
    "exchange(&mut $seq_mut(A), $small(4) as usize);",
    "if let Some(found) = $seq_mut(A).$one(first_mut last_mut)() { *found = @A; }",
    "if let Some(found) = $seq_mut(A).get_mut($small(4) as usize) { *found = @A; }",
    "$seq_mut(A).iter_mut().for_each(|each| *each = apply(*each, $fn_mut(A,A)));",
];

/// Statements, for a `T` that is a number.
pub const UPDATES: Table = &[
    "for (to, from) in $seq_mut(T).iter_mut().zip($seq(T).iter().rev()) { *to $one(+ - *)= $one(from *from); }",
    "for (at, to) in $seq_mut(T).iter_mut().enumerate().step_by(2) { *to += at as ~T; }",
    "for chunk in $seq_mut(T).chunks_mut(2) { chunk[0] -= chunk[chunk.len() - 1]; }",
    "if let Some((first, rest)) = $seq_mut(T).split_first_mut() { rest.iter_mut().for_each(|each| { *first += *each; *each = *first; }); }",
    "if let Some(found) = $seq_mut(T).iter_mut().find($pure()|each| **each > #T) { *found *= #T; }",
    "{ let mut rest = &mut $seq_mut(T)[..]; while let [first, second, tail @ ..] = rest { *second += *first; rest = tail; } }",
    "for each in [&mut $mut(T), &mut $mut(T)] { *each += #T; }",
    "*see(#T, h).itself() += #T;",
];

/// Statements whose result shows an order of evaluation, for a `T` that is an integer.
pub const ORDER: Table = &[
    "{ let mut all = [#T, #T]; all[see($Z % 2, h)] $one(= += ^=) see(#T, h); see(all, h); }",
    "{ let mut all = [#T, #T]; all[At(see(#Z, h))] $one(+ ^)= see(#T, h); see(all, h); }",
    "{ let mut all = [#T, #T]; all[see($Z % 2, h)] $one(+ ^)= &see(#T, h); see(all, h); }",
    "{ let mut all = [#T, #T]; accumulate(&mut all, #T, h); see(all, h); }",
    "{ let mut all = [#T, #T]; (all[see($Z % 2, h)], all[see($Z % 2, h)]) = (see(#T, h), see(#T, h)); see(all, h); }",
    "{ let mut all = [#T, #T, #T]; *all[At(#Z)].itself() += 1; let ref mut found = all[At(#Z)]; *found ^= 6; see(all, h); }",
    "{ let (mut one, mut two) = (#T, #T); let mut all = [&mut one, &mut two]; *all[At(#Z)] += 1; overwrite(all[At(#Z)], 5, #B); see((one, two), h); }",
    "{ let mut kept = #T; see(kept $one(+ - < ==) { kept ^= #T; kept }, h); kept += { kept ^= 3; #T }; see(kept, h); }",
    "{ let mut kept = #T; see(kept.wrapping_sub({ kept ^= #T; kept }), h); }",
    "{ let mut base = Pair::new(#T, #T); see(Pair { first: { base.second ^= #T; 1 }, ..base }, h); }",
    "{ let made = Pair { second: see(#T, h), first: see(#A, h) }; see([see(made, h); $one(0 1 2)], h); }",
    "{ let span = see(#T, h)$one(.. ..=)see(#T, h); see(span.contains(&see(#T, h)), h); }",
    "{ let (one, two) = ([[#T; 2], [#T; 2]], [[#T, 1], [2, 3]]); let mut rows = &one; see(rows[$Z % 2][{ if #B { rows = &two; } 0 }], h); }",
    "see(matches!((#T % 4, #T % 4), (0..2 | 1..4 | _, ..3 | 2) if see(#B, h)), h);",
    "see(matches!((Some((#T, #T)), [#T, #T]), (Some((p, _) | (_, p)), [q, _] | [_, q]) if see(p, h) > see(q, h)), h);",
    "see(matches!((#T % 3, [#T, #T]), (0 | ..2, [p, ..] | [.., p]) if see(p, h) > #T), h);",
    "{ let mut stack = Stack::<~T, 2>::filled(#T); let top = || stack.into_top(); stack = Stack::filled(#T); see((top(), stack.into_top()), h); }",
    "{ let mut both = (Stack::<~T, 2>::filled(#T), #T); let top = || { both.1 += 1; both.0.push(both.1); both.0.into_top() }; both.0 = Stack::filled(7); see((top(), both.1, both.0.into_top()), h); }",
    "{ let mut tops = [None, None]; for (at, each) in [#T, #T].into_iter().enumerate() { let stack = Stack::<~T, 2>::filled(each); tops[at] = Some(|| stack.into_top()); } see(tops.map(|top| top.unwrap()()), h); }",
];

/// Statements that panic for some inputs.
pub const CHECKS: Table = &[
    "{ let passed = @B || @B; assert!(passed); }",
    "assert!(@B || @B, \"saw {} and {}\", #I, #B);",
    "assert_ne!(#I, `#I);",
    "assert_eq!(#B, `true, \"case {}\", #I);",
    "if @B && @B { unreachable!(); }",
    "if @B && @B { panic!(\"gave up at {}\", #I); }",
    "see($option(T).unwrap(), h);",
    "$option(T).expect(\"a value\");",
    "see(#I.$one(div_euclid rem_euclid wrapping_div wrapping_rem)(@I), h);",
    "$seq(A)[$small(3) as usize..$small(5) as usize].digest(h);",
];
