//! Which places a closure captures, and whether it borrows them or takes them.

use crate::harness::singles;

#[sarek::device]
mod items {
    /// Is not `Copy`.
    pub struct Token(pub u32);

    impl Token {
        pub fn spend(self) -> u32 {
            self.0
        }
    }

    /// Counts the clones that it descends from.
    impl Clone for Token {
        fn clone(&self) -> Self {
            Self(self.0 + 1)
        }
    }

    pub enum Only {
        One(Token, u32),
    }

    pub struct Purse {
        pub token: Token,
        pub coins: u32,
    }

    pub fn spender(token: Token) -> impl FnOnce(u32) -> u32 {
        |more| token.spend() + more
    }

    pub fn delayed(call: impl FnOnce(u32) -> u32) -> impl FnOnce() -> u32 {
        || call(1)
    }

    /// Each call consumes a copy.
    pub fn once_twice<F: FnOnce() -> u32 + Copy>(call: &F) -> u32 {
        (*call)() * 100 + (*call)()
    }

    pub fn only_once<F: FnOnce() -> u32>(call: F) -> F {
        call
    }

    pub fn repeatable<F: FnMut() -> u32>(call: F) -> F {
        call
    }

    pub trait Job: FnOnce() -> u32 + Copy {}

    impl<F: FnOnce() -> u32 + Copy> Job for F {}

    #[allow(unused_mut, reason = "a call would change `job` if it were `FnMut`")]
    pub fn job_twice(mut job: impl Job) -> u32 {
        job() * 100 + job()
    }
}
use items::*;

agree! {
    for singles(0..2) => fn a_closure_with_its_own_let_keeps_its_kind(x: u32) -> [u32; 4] {
        let mut count = x;
        let next = move || { count += 1; count };
        let (mut once, mut again) = (only_once(next), repeatable(next));
        let mut stepped = { let step = 2; move || { count += step; count } };
        [
            once() * 100 + once(),
            again() * 100 + again(),
            stepped() * 100 + stepped(),
            job_twice(move || { count += 1; count }),
        ]
    }

    for singles([3u32]) => fn a_renamed_call_trait_keeps_its_kind(a: u32) -> [u32; 2] {
        let mut a = a;
        use std::ops::{FnMut as Again, FnOnce as Once};
        #[allow(unused_mut)]
        fn once<F: Once() -> u32 + Copy>(mut call: F) -> u32 {
            call() * 100 + call()
        }
        fn again<F: Again() -> u32 + Copy>(mut call: F) -> u32 {
            call() * 100 + call()
        }
        let next = move || { a += 1; a };
        [once(next), again(next)]
    }

    for singles([3u32]) => fn a_reborrowed_field_does_not_consume_its_struct(a: u32) -> u32 {
        let mut a = a;
        struct Sum(u32);
        impl std::ops::Add<&mut u32> for Sum {
            type Output = u32;
            fn add(self, other: &mut u32) -> u32 {
                self.0 + *other
            }
        }
        let mut state = (0, &mut a);
        let mut next = move || {
            let whole = &mut state;
            whole.0 += 1;
            Sum(state.0) + state.1
        };
        next() * 100 + next()
    }

    for singles([3u32]) => fn a_derive_does_not_bound_a_qualified_type(a: u32) -> u32 {
        trait Holds {
            type Held;
        }
        impl Holds for u8 {
            type Held = Token;
        }
        #[derive(Clone, Copy)]
        struct Holder<T: Holds>(u32, std::marker::PhantomData<<T as Holds>::Held>);
        let mut holder = Holder::<u8>(a, std::marker::PhantomData);
        let mut bump = || {
            holder.0 += 1;
            let _copy = holder;
        };
        bump();
        holder.0
    }

    for singles([3u8]) => fn an_argument_confirms_the_only_impl(a: u8) -> u32 {
        trait Scale<T> {
            fn scale(&self, by: T) -> T;
        }
        impl Scale<u8> for Token {
            fn scale(&self, by: u8) -> u8 {
                by * self.0 as u8
            }
        }
        match Token(2).scale(a) {
            6 => Scale::scale(&Token(3), a) as u32 + Token(4).scale(5) as u32,
            _ => a as u32,
        }
    }

    for singles(0..2) => fn a_closure_takes_what_it_consumes(x: u32) -> [u32; 8] {
        let mut token = Token(x);
        let whole = || {
            let moved = token;
            moved.0
        };
        token = Token(9);

        let mut purse = Purse { token: Token(x), coins: 1 };
        let field = || {
            purse.coins += 10;
            purse.token.spend()
        };
        purse.token = Token(20);
        let field = field();
        let coins = purse.coins;
        let rest = || Purse { coins: 0, ..purse }.token.0;
        purse.token = Token(30);

        let mut slot = Some(Token(x));
        let payload = || if let Some(inner) = slot { inner.0 } else { 99 };
        slot = None;

        let mut only = Only::One(Token(x), 1);
        let variant = || {
            let Only::One(inner, ref mut count) = only;
            *count += 1;
            inner.0
        };
        let variant = variant();
        let Only::One(_, count) = only;
        [whole(), token.0, field + coins, rest(), purse.token.0, payload(), slot.is_some() as u32, variant + count]
    }

    for singles(0..2) => fn closures_from_a_loop_keep_their_own_values(x: u32) -> [u32; 3] {
        let mut all = [None, None, None];
        for at in 0..3 {
            all[at] = Some(delayed(spender(Token(x + 10 * at as u32))));
        }
        all.map(|call| call.unwrap()())
    }

    for singles(0..2) => fn a_call_may_consume_its_callee(x: u32) -> [u32; 3] {
        let mut spend = spender(Token(x));
        let first = spend({ spend = spender(Token(50)); 1 });
        let mut count = x;
        let mut next = move || {
            count += 1;
            count
        };
        next();
        [first, spend(0), once_twice(&next) + next()]
    }

    for singles(0..2) => fn a_closures_clone_clones_its_captures(x: u32) -> [u32; 2] {
        let token = Token(x);
        let peek = move || (&token).0 + token.clone().0;
        [peek(), peek.clone()()]
    }

    for singles(0..4) => fn a_slice_moves_on_under_a_closure(x: u32) -> (u32, u32) {
        let items = [x, 10, 20];
        let mut rest = &items[..];
        let at = |i: usize| rest[i];
        rest = &rest[1..];
        (at(0), rest[0])
    }

    for singles(0..4) => fn a_closure_changes_one_field_and_reads_through_another(x: u32) -> (u32, u32) {
        let items = [x, 10, 20];
        let mut cursor = (&items[x as usize % 2..], 0);
        let mut first = || {
            cursor.1 += 1;
            cursor.0[0]
        };
        cursor.0 = &items[2..];
        (first() + first(), cursor.1 + cursor.0[0])
    }

    for singles(0..4) => fn a_reference_behind_another_moves_on(x: u32) -> (u32, u32) {
        let items = [x, 10, 20];
        let mut cursor = (&items[..], 0);
        let outer = &mut cursor;
        let first = || outer.0[0];
        outer.0 = &items[1..];
        (first(), cursor.0[0])
    }

    for singles(0..4) => fn a_pattern_sees_through_a_reference_that_moves_on(x: u32) -> (u32, u32) {
        let (early, late) = ((x, 1), (7, 2));
        let mut pair = &early;
        let sum = || {
            let (a, b) = pair;
            a + b
        };
        pair = &late;
        (sum(), pair.0)
    }

    for singles([3u32]) => fn a_bound_on_a_whole_type_makes_it_copy(a: u32) -> bool {
        fn clears<T>(mut value: Option<T>) -> bool where Option<T>: Copy {
            let mut take = || {
                let old = value;
                value = None;
                old
            };
            take();
            value.is_none()
        }
        clears(Some(a))
    }

    for singles([3u32]) => fn a_traits_where_clause_makes_its_type_copy(a: u32) -> u32 {
        trait Counter where Self::Count: Copy {
            type Count;
            fn bump(count: &mut Self::Count);
        }
        impl Counter for u8 {
            type Count = u32;
            fn bump(count: &mut u32) {
                *count += 1;
            }
        }
        fn twice<C: Counter>(mut count: C::Count) -> C::Count {
            let mut step = || {
                C::bump(&mut count);
                count
            };
            step();
            step();
            count
        }
        twice::<u8>(a)
    }

    for singles([3u32]) => fn a_derive_bounds_the_associated_type_of_a_field(a: u32) -> u32 {
        trait Holds {
            type Held;
        }
        impl Holds for u8 {
            type Held = Token;
        }
        #[derive(Clone, Copy)]
        struct Holder<T: Holds>(T::Held);
        let mut holder = Holder::<u8>(Token(a));
        let spend = || {
            let moved = holder;
            moved.0.spend()
        };
        holder = Holder(Token(100));
        spend() * 1000 + holder.0.spend()
    }

    for singles([3u32]) => fn an_operand_is_reborrowed(a: u32) -> (u32, bool, u32, u32) {
        struct Sum(u32);
        impl std::ops::Add<&u32> for Sum {
            type Output = u32;
            fn add(self, other: &u32) -> u32 {
                self.0 + other
            }
        }
        fn same<T>(value: T) -> T {
            value
        }
        let (left, mut right) = (&50, &100);
        let add = || Sum(1) + right;
        let compare = || left < right;
        let pass = || {
            let passed: &u32 = same(right);
            *passed
        };
        right = &a;
        (add(), compare(), pass(), *right)
    }

    for singles([3u32]) => fn a_reborrowed_operand_is_not_consumed(a: u32) -> u32 {
        struct Sum(u32);
        impl std::ops::Add<&mut u32> for Sum {
            type Output = u32;
            fn add(self, other: &mut u32) -> u32 {
                self.0 + *other
            }
        }
        let (mut calls, mut addend) = (0, a);
        let addend = &mut addend;
        let mut next = move || {
            calls += 1;
            Sum(calls) + addend
        };
        next() * 100 + next()
    }

    for singles([3u32]) => fn a_call_goes_by_the_bound_of_its_own_type(a: u32) -> u32 {
        trait Holder {
            type Held;
            fn get(self) -> Self::Held;
        }
        impl<F> Holder for (F,) {
            type Held = F;
            fn get(self) -> F {
                self.0
            }
        }
        fn twice<A: Holder, B: Holder>(holder: A, _: B) -> u32
        where
            A::Held: FnOnce() -> u32 + Copy,
            B::Held: FnMut(),
        {
            #[allow(unused_mut)]
            let mut call = holder.get();
            call() + call()
        }
        let mut count = a;
        let next = move || {
            count += 1;
            count
        };
        twice((next,), (|| {},))
    }

    for singles([3u32]) => fn a_written_impl_copy_asks_whether_a_closure_is_copy(a: u32) -> u32 {
        struct Wrapper<T>(T);
        impl<T: Copy> Clone for Wrapper<T> {
            fn clone(&self) -> Self {
                *self
            }
        }
        impl<T: Copy> Copy for Wrapper<T> {}
        let make = |token: Token| move || token.spend();
        let mut wrapper = Wrapper(make(Token(a)));
        let call = || {
            let moved = wrapper;
            (moved.0)()
        };
        wrapper = Wrapper(make(Token(7)));
        call() * 10 + (wrapper.0)()
    }
}
