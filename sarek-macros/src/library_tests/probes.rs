//! The items that cases use. This file is both a module and device code, so a case sees the same
//! names on each side. Closures, iterators and `impl`s here print each call that they get.

pub use std::cmp::{Ordering, Reverse};
pub use std::iter::{once, repeat, successors, zip};
pub use std::marker::PhantomData;
pub use std::num::Wrapping;
pub use std::ops::{Range, RangeInclusive};

pub fn note(what: &str, value: u64) {
    println!("{what} {value}");
}

/// Prints a value, part by part.
pub trait Show {
    fn show(&self);
}

/// Prints that a closure was called with `value`, and returns it.
pub fn seen<T: Show>(what: &str, value: T) -> T {
    println!("{what}");
    value.show();
    value
}

impl Show for u8 {
    fn show(&self) {
        println!("= {}", *self);
    }
}

impl Show for i8 {
    fn show(&self) {
        println!("= {}", *self);
    }
}

impl Show for u32 {
    fn show(&self) {
        println!("= {}", *self);
    }
}

impl Show for i32 {
    fn show(&self) {
        println!("= {}", *self);
    }
}

impl Show for u64 {
    fn show(&self) {
        println!("= {}", *self);
    }
}

impl Show for i64 {
    fn show(&self) {
        println!("= {}", *self);
    }
}

impl Show for usize {
    fn show(&self) {
        println!("= {}", *self);
    }
}

impl Show for u128 {
    fn show(&self) {
        (*self as u64, (*self >> 64) as u64).show();
    }
}

impl Show for i128 {
    fn show(&self) {
        (*self as u128).show();
    }
}

impl Show for bool {
    fn show(&self) {
        note("=", *self as u64);
    }
}

impl Show for Ordering {
    fn show(&self) {
        (*self as i8).show();
    }
}

impl Show for () {
    fn show(&self) {}
}

impl<A: Show, B: Show> Show for (A, B) {
    fn show(&self) {
        self.0.show();
        self.1.show();
    }
}

impl<T: Show + ?Sized> Show for &T {
    fn show(&self) {
        T::show(self);
    }
}

impl<T: Show + ?Sized> Show for &mut T {
    fn show(&self) {
        T::show(self);
    }
}

impl<T: Show> Show for [T] {
    fn show(&self) {
        note("len", self.len() as u64);
        let mut at = 0;
        while at < self.len() {
            self[at].show();
            at += 1;
        }
    }
}

impl<T: Show, const N: usize> Show for [T; N] {
    fn show(&self) {
        <[T] as Show>::show(self);
    }
}

impl<T: Show> Show for Option<T> {
    fn show(&self) {
        match self {
            Some(value) => drop(seen("Some", value)),
            None => println!("None"),
        }
    }
}

impl<T: Show, E: Show> Show for Result<T, E> {
    fn show(&self) {
        match self {
            Ok(value) => drop(seen("Ok", value)),
            Err(error) => drop(seen("Err", error)),
        }
    }
}

impl<T: Show> Show for Wrapping<T> {
    fn show(&self) {
        self.0.show();
    }
}

impl<T: Show> Show for Reverse<T> {
    fn show(&self) {
        self.0.show();
    }
}

impl<T: Show> Show for Range<T> {
    fn show(&self) {
        (&self.start, &self.end).show();
    }
}

impl<T: Show + PartialOrd> Show for RangeInclusive<T> {
    fn show(&self) {
        ((self.start(), self.end()), self.is_empty()).show();
    }
}

/// What `change` returns, and the value that it leaves.
pub fn changed<T, R>(mut value: T, change: impl FnOnce(&mut T) -> R) -> (R, T) {
    (change(&mut value), value)
}

/// A value that compares by its tens, so that equal values can be told apart. 90 and up are
/// unordered for `partial_cmp`.
#[derive(Copy)]
pub struct Loud(pub u32);

impl Loud {
    fn compare(&self, method: &str, other: &Loud) -> Ordering {
        note(method, self.0 as u64 * 1000 + other.0 as u64);
        (self.0 / 10).cmp(&(other.0 / 10))
    }
}

impl Show for Loud {
    fn show(&self) {
        self.0.show();
    }
}

impl Clone for Loud {
    fn clone(&self) -> Loud {
        note("clone", self.0 as u64);
        *self
    }
    fn clone_from(&mut self, source: &Loud) {
        note("clone_from", self.0 as u64 * 1000 + source.0 as u64);
        *self = *source;
    }
}

impl Default for Loud {
    fn default() -> Loud {
        println!("default");
        Loud(7)
    }
}

impl PartialEq for Loud {
    fn eq(&self, other: &Loud) -> bool {
        self.compare("eq", other).is_eq()
    }
    fn ne(&self, other: &Loud) -> bool {
        self.compare("ne", other).is_ne()
    }
}

impl Eq for Loud {}

impl PartialOrd for Loud {
    fn partial_cmp(&self, other: &Loud) -> Option<Ordering> {
        let order = self.compare("partial_cmp", other);
        if self.0 < 90 && other.0 < 90 {
            Some(order)
        } else {
            None
        }
    }
    fn lt(&self, other: &Loud) -> bool {
        self.compare("lt", other).is_lt()
    }
    fn le(&self, other: &Loud) -> bool {
        self.compare("le", other).is_le()
    }
    fn gt(&self, other: &Loud) -> bool {
        self.compare("gt", other).is_gt()
    }
    fn ge(&self, other: &Loud) -> bool {
        self.compare("ge", other).is_ge()
    }
}

impl Ord for Loud {
    fn cmp(&self, other: &Loud) -> Ordering {
        self.compare("cmp", other)
    }
}

/// `N` values, each with a base-4 digit of `digits` as its tens and its index as its ones.
pub fn louds<const N: usize>(digits: u64) -> [Loud; N] {
    std::array::from_fn(|at| Loud((digits >> (2 * at) & 3) as u32 * 10 + at as u32 % 10))
}

/// rustc's derives clone this as a plain copy, since it is `Copy` and has no type parameter.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Derived(pub Loud, pub Loud);

impl Show for Derived {
    fn show(&self) {
        (self.0, self.1).show();
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum DerivedEnum<T> {
    Both(T, T),
    One(T),
}

impl<T: Show> Show for DerivedEnum<T> {
    fn show(&self) {
        match self {
            DerivedEnum::Both(first, second) => (first, second).show(),
            DerivedEnum::One(only) => only.show(),
        }
    }
}

pub fn equalities<A: PartialEq<B>, B>(a: A, b: B) -> [bool; 2] {
    [a == b, a != b]
}

pub fn orders<T: PartialOrd>(a: T, b: T) -> ([bool; 6], Option<Ordering>) {
    (
        [a == b, a != b, a < b, a <= b, a > b, a >= b],
        T::partial_cmp(&a, &b),
    )
}

/// Every method of `PartialEq`, `PartialOrd` and `Ord`. `make` gives each side.
pub fn comparisons<T: Ord + Show>(a: u32, b: u32, make: impl Fn(u32) -> T) {
    orders(make(a), make(b)).show();
    T::cmp(&make(a), &make(b)).show();
    (T::min(make(a), make(b)), T::max(make(a), make(b))).show();
}

pub fn clones<T: Clone + Show>(mut target: T, source: T) -> (T, T) {
    T::clone_from(&mut target, &source);
    (target, T::clone(&source))
}

pub fn plain(len: u32) -> Range<u32> {
    0..len
}

/// An iterator with side effects, for which std uses random access.
pub fn traced(len: u32) -> impl DoubleEndedIterator<Item = u32> + ExactSizeIterator + Clone {
    (0..len).map(|item| seen("map", item))
}

/// An iterator that has only the required methods, gives `None` in place of 2, and then goes on.
#[derive(Clone)]
pub struct Gappy(Range<u32>);

pub fn gappy(len: u32) -> Gappy {
    Gappy(0..len)
}

impl Iterator for Gappy {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        seen("next", self.0.next().filter(|item| *item != 2))
    }
}

impl DoubleEndedIterator for Gappy {
    fn next_back(&mut self) -> Option<u32> {
        seen("next_back", self.0.next_back().filter(|item| *item != 2))
    }
}

/// An iterator that overrides the methods which adapters pass on.
#[derive(Clone, Default)]
pub struct Spy(Range<u32>);

pub fn spy(len: u32) -> Spy {
    Spy(0..len)
}

impl Iterator for Spy {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        seen("next", self.0.next())
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
    fn nth(&mut self, n: usize) -> Option<u32> {
        self.0.nth(seen("nth", n))
    }
    fn fold<B, F: FnMut(B, u32) -> B>(self, init: B, f: F) -> B {
        seen("fold", self.0).fold(init, f)
    }
    fn for_each<F: FnMut(u32)>(self, f: F) {
        seen("for_each", self.0).for_each(f)
    }
    fn count(self) -> usize {
        seen("count", self.0).count()
    }
    fn last(self) -> Option<u32> {
        seen("last", self.0).last()
    }
    fn find<P: FnMut(&u32) -> bool>(&mut self, test: P) -> Option<u32> {
        seen("find", &mut self.0);
        self.0.find(test)
    }
    fn find_map<B, F: FnMut(u32) -> Option<B>>(&mut self, f: F) -> Option<B> {
        seen("find_map", &mut self.0);
        self.0.find_map(f)
    }
}

impl DoubleEndedIterator for Spy {
    fn next_back(&mut self) -> Option<u32> {
        seen("next_back", self.0.next_back())
    }
    fn nth_back(&mut self, n: usize) -> Option<u32> {
        self.0.nth_back(seen("nth_back", n))
    }
    fn rfold<B, F: FnMut(B, u32) -> B>(self, init: B, f: F) -> B {
        seen("rfold", self.0).rfold(init, f)
    }
    fn rfind<P: FnMut(&u32) -> bool>(&mut self, test: P) -> Option<u32> {
        seen("rfind", &mut self.0);
        self.0.rfind(test)
    }
}

impl ExactSizeIterator for Spy {}

/// Random choices: each is a digit of the number.
pub struct Script(u64);

impl Script {
    fn below(&mut self, limit: u64) -> u64 {
        let choice = self.0 % limit;
        self.0 /= limit;
        choice
    }

    /// A small number of items, or now and then `most`.
    fn amount(&mut self, most: usize) -> usize {
        [0, 0, 1, 1, 2, 3, 7, most][self.below(8) as usize]
    }
}

/// Shows the item, and says whether `left` items came before it.
fn is_due<T: Show>(item: &T, left: &mut usize) -> bool {
    seen("test", item);
    *left = left.wrapping_sub(1);
    *left == usize::MAX
}

/// Calls one method that takes items from the front, with `n` as its number of items.
fn step<I: Iterator>(iter: &mut I, method: u64, mut n: usize)
where
    I::Item: Show,
{
    match method {
        0 | 1 => seen("next:", I::next(iter)),
        2 => I::nth(iter, seen("nth:", n)),
        3 => I::find(iter, |item| is_due(item, &mut n)),
        // `Chain::nth` calls `advance_by`, which is unstable.
        4 => Iterator::chain(iter, None).nth(seen("advance:", n)),
        _ => I::try_fold(iter, (), |(), item| {
            if is_due(&item, &mut n) {
                Err(item)
            } else {
                Ok(())
            }
        })
        .err(),
    }
    .show();
}

fn step_back<I: DoubleEndedIterator>(iter: &mut I, method: u64, mut n: usize)
where
    I::Item: Show,
{
    match method {
        0 | 1 => seen("next_back:", I::next_back(iter)),
        2 => I::nth_back(iter, seen("nth_back:", n)),
        3 => I::rfind(iter, |item| is_due(item, &mut n)),
        4 => None
            .into_iter()
            .chain(iter)
            .nth_back(seen("advance_back:", n)),
        _ => I::try_rfold(iter, (), |(), item| {
            if is_due(&item, &mut n) {
                Err(item)
            } else {
                Ok(())
            }
        })
        .err(),
    }
    .show();
}

/// Calls one method that consumes the iterator.
fn finish<I: Iterator>(iter: I, method: u64)
where
    I::Item: Show,
{
    match seen("finish:", method) {
        0 => iter.fold((), |(), item| item.show()),
        1 => iter.for_each(|item| item.show()),
        2 => iter.count().show(),
        3 => iter.last().show(),
        _ => {
            for item in iter {
                item.show();
            }
        }
    }
}

/// Takes a few steps, as `script` chooses, of at most `most` items each.
fn walk<I: Iterator>(iter: &mut I, script: &mut Script, most: usize)
where
    I::Item: Show,
{
    for _ in 0..script.below(5) {
        step(iter, script.below(6), script.amount(most));
        I::size_hint(iter).show();
    }
}

/// Drives an iterator that may have no end.
pub fn endless<I: Iterator>(mut iter: I, script: u64)
where
    I::Item: Show,
{
    walk(&mut iter, &mut Script(script), 20);
}

/// Drives an iterator with a few steps and then to its end.
pub fn forward<I: Iterator>(mut iter: I, script: u64)
where
    I::Item: Show,
{
    let mut script = Script(script);
    walk(&mut iter, &mut script, usize::MAX);
    finish(iter, script.below(5));
}

/// Like `forward`, from both ends.
pub fn both<I: DoubleEndedIterator>(mut iter: I, script: u64)
where
    I::Item: Show,
{
    let mut script = Script(script);
    for _ in 0..script.below(5) {
        let (method, n) = (script.below(6), script.amount(usize::MAX));
        if script.below(2) == 0 {
            step(&mut iter, method, n);
        } else {
            step_back(&mut iter, method, n);
        }
        iter.size_hint().show();
    }
    match script.below(7) {
        5 | 6 => iter.rfold((), |(), item| item.show()),
        method => finish(iter, method),
    }
}

/// Shows the length before each of a few items.
pub fn lengths<I: ExactSizeIterator>(mut iter: I) {
    for _ in 0..4 {
        iter.len().show();
        iter.next();
    }
}

/// The items of a clone that is made after one item, and then the original's next.
pub fn cloned_midway<I: Iterator + Clone>(mut iter: I) -> Option<I::Item>
where
    I::Item: Show,
{
    iter.next();
    I::clone(&iter).take(9).for_each(|item| item.show());
    iter.next()
}

/// The default value of the argument's type.
pub fn default_like<T: Default>(_: T) -> T {
    T::default()
}

pub fn ok_unless_third(value: u32) -> Result<u32, u32> {
    if value % 3 == 0 {
        Err(value)
    } else {
        Ok(value)
    }
}

pub fn some_unless_third(value: u32) -> Option<u32> {
    if value % 3 == 0 { None } else { Some(value) }
}

/// A type with no trait but `Iterator`.
pub struct Bare;

impl Iterator for Bare {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        None
    }
}

#[derive(Clone)]
pub struct OnlyClone;

/// A reference that a row of a trait table may return. The rows never run.
pub fn leak<'a, T>(_: T) -> &'a mut T {
    unreachable!()
}

pub fn phantom<T>(_: T) -> PhantomData<T> {
    PhantomData
}
