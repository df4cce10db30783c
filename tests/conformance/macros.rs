//! `macro_rules!` in device code. On the host, rustc expands the same calls.

use sarek::prelude::*;

use crate::harness::{pairs, singles};

#[device]
macro_rules! quarter_round {
    ($state:ident, $a:expr, $b:expr, [$($shift:literal),+ $(,)?]) => {$(
        let sum = $state[$a].wrapping_add($state[$b]);
        $state[$a] = sum;
        $state[$b] = ($state[$b] ^ sum).rotate_left($shift);
    )+};
}

#[device]
macro_rules! count {
    () => { 0u32 };
    ($head:tt $($tail:tt)*) => { 1 + count!($($tail)*) };
}

#[device]
macro_rules! salted {
    ($x:expr) => {
        $crate::macros::salt($x) ^ $crate::macros::by_path::flipped!($x)
    };
}

#[device]
pub fn salt(x: u32) -> u32 {
    x * 31 + 7
}

pub mod by_path {
    #[sarek::device]
    macro_rules! flipped {
        ($x:expr) => {
            !$x
        };
    }
    pub(crate) use flipped;
}

#[device]
mod lanes {
    use std::fmt;
    use std::ops::{Add, Mul, Sub};

    macro_rules! operators {
        ($ty:ident { $($field:ident),* }:) => {};
        ($ty:ident { $($field:ident),* }: $op:ident $method:ident $sign:tt $($rest:tt)*) => {
            impl $op for $ty {
                type Output = Self;

                fn $method(self, other: Self) -> Self {
                    $(let $field = self.$field $sign other.$field;)*
                    Self { $($field),* }
                }
            }

            operators!($ty { $($field),* }: $($rest)*);
        };
    }

    macro_rules! getters {
        ($($(#[$attribute:meta])* $visibility:vis $name:ident = $field:ident;)*) => {$(
            $(#[$attribute])*
            $visibility fn $name(&self) -> u32 {
                self.$field
            }
        )*};
    }

    macro_rules! vector {
        ($ty:ident { $($field:ident),* }) => {
            #[derive(Clone, Copy)]
            pub struct $ty { $(pub $field: u32),* }

            operators!($ty { $($field),* }: Add add + Sub sub - Mul mul *);

            impl fmt::Display for $ty {
                fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                    let all = vec![$(self.$field),*];
                    write!(f, "{all:?}")
                }
            }
        };
    }

    // The field `other` has the name of the macro's own parameter.
    vector!(Two { x, other });

    impl Two {
        getters! {
            /// The first lane.
            #[inline]
            pub first = x;
            pub(crate) second = other;
            #[cfg(any())]
            missing = no_such_field;
        }
    }

    macro_rules! items {
        ($($item:item)*) => { $($item)* };
    }

    macro_rules! define_scale {
        ($name:ident, $factor:literal) => {
            macro_rules! $name {
                ($value:expr) => {
                    $value * $factor
                };
            }
        };
    }

    define_scale!(tripled, 3);

    items! {
        pub const START: u32 = tripled!(1 + 1);
        pub fn scaled(x: u32) -> u32 { tripled!(x + START) + count!(a b) }
    }

    macro_rules! version {
        () => {
            1
        };
    }
    pub struct Early;
    impl Early {
        pub fn version() -> u32 {
            version!()
        }
    }
    macro_rules! version {
        () => {
            2
        };
    }
    pub fn version() -> u32 {
        version!()
    }
}

#[test]
fn what_a_macro_writes_for_the_host_still_runs() {
    let two = lanes::Two { x: 1, other: 2 };
    assert_eq!((two * two + two).to_string(), "[2, 6]");
    assert_eq!((lanes::Early::version(), lanes::version()), (1, 2));
}

macro_rules! with_fragments {
    ($x:ident, $sum:expr, $choice:expr) => {
        #[device]
        fn forwards($x: u32) -> [u32; 3] {
            macro_rules! doubled {
                ($a:expr, $b:expr) => {
                    $a * 2 + $b * 2
                };
            }
            macro_rules! tripled {
                () => {
                    $sum * 3
                };
            }
            [doubled!($sum, $choice), tripled!(), $sum * 4]
        }
    };
}
with_fragments!(x, x + 1, if x > 1 { x } else { 9 });

#[test]
fn the_host_keeps_an_outer_macros_fragments_whole() {
    assert_eq!(forwards(2), [10, 9, 12]);
}

#[kernel]
fn in_a_kernel(#[each] x: &mut u32) {
    macro_rules! bump {
        ($by:expr) => {
            *x += $by
        };
    }
    let x = count!(a b c);
    bump!(x * 2);
}

#[test]
fn a_kernel_defines_and_calls_macros() {
    crate::harness::on_each_device(|gpu| {
        let mut x = gpu.upload(&[1])?;
        in_a_kernel::launch(gpu, &mut x)?;
        assert_eq!(x.to_vec()?, [7]);
        Ok(())
    });
}

agree! {
    for singles(0..3) => fn an_outer_macros_fragments_stay_whole(x: u32) -> [u32; 3] {
        forwards(x)
    }

    for pairs([0, 7], [1, u32::MAX]) => fn marked_macros_repeat_and_recurse(a: u32, b: u32) -> [u32; 3] {
        let (mut state, sum) = ([a, b, 0], 5);
        quarter_round!(state, 0, 2 - 1, [16, 12,]);
        state[2] = count!(<<= 'a (x y) :: => 1.5) * sum + salted!(a + 1);
        state
    }

    for pairs([1, 9], [2, 5]) => fn macros_write_items_and_members(a: u32, b: u32) -> [u32; 4] {
        let (p, q) = (lanes::Two { x: a, other: b }, lanes::Two { x: 3, other: 4 });
        let r = p * q + p - q;
        [r.first(), r.second(), lanes::scaled(a), lanes::Early::version() * 10 + lanes::version()]
    }

    for singles(0..3) => fn variables_are_hygienic(x: u32) -> [u32; 6] {
        fn helper(x: u32) -> u32 { x + 100 }
        macro_rules! doubled { ($e:expr) => {{ let x = 2; x * $e }}; }
        macro_rules! captured { () => { helper(x) }; }
        macro_rules! declare { ($name:ident) => { let (x, $name) = (50, 60); let $name = $name + x; }; }
        macro_rules! closure { ($p:ident) => { |x: u32, $p: u32| x * 10 + $p }; }
        let first = doubled!(doubled!(x + 1));
        let x = x + 10;
        let helper = |x: u32| x + 1000;
        let before = x;
        declare!(x);
        [first, captured!(), helper(before), x, closure!(x)(1, 2), doubled!(captured!())]
    }

    for singles(0..4) => fn labels_are_hygienic(x: u32) -> u32 {
        macro_rules! twice { ($body:block) => { 'outer: for at in 0..3 { if at == 2 { break 'outer; } $body } }; }
        let mut total = 0;
        'outer: for at in 0..4 {
            twice!({
                total = total * 3 + at;
                if at == x { continue 'outer; }
            });
        }
        total
    }

    for singles(0..3) => fn shorthand_fields_keep_their_names(x: u32) -> u32 {
        struct Point { x: u32, y: u32 }
        macro_rules! swapped { ($p:expr, $extra:expr) => {{ let Point { x, y } = $p; let (x, y) = (y + $extra, x); Point { x, y } }}; }
        let y = 7;
        let point = swapped!(Point { x, y }, x * y);
        assert!(matches!(point, Point { y, .. } if y == x));
        point.x * 100 + point.y
    }

    for singles([0, 3, 200]) => fn fragments_keep_their_precedence(x: u32) -> [u32; 5] {
        macro_rules! product { ($a:expr, $b:expr) => { $a * $b }; }
        macro_rules! sum { ($a:expr) => { $a + 1 }; }
        macro_rules! magnitude { ($n:literal) => { $n.unsigned_abs() }; }
        macro_rules! leading { ($e:expr) => {{ let less = $e - 1; less }}; }
        macro_rules! narrowed { ($e:expr, $t:ty) => { $e as $t as u32 }; }
        [product!(x + 1, 2 + x), sum!(x) * 3, magnitude!(-5i32), leading!(if x > 0 { x } else { 9 }), narrowed!(x + 100, u8)]
    }

    for singles(0..6) => fn macros_stand_for_patterns_and_types(x: u32) -> (u32, u8) {
        macro_rules! small { () => { 0 | 1 }; }
        macro_rules! byte { () => { u8 }; }
        macro_rules! choose { ($e:expr; $($p:pat $(if $guard:expr)? => $v:expr),*) => { match $e { $($p $(if $guard)? => $v,)* } }; }
        let narrow: byte!() = x as byte!();
        (choose!(x; n @ small!() => n + 10, 2 | 3 if x > 2 => 20, 4..=4 => 30, _ => 40), narrow)
    }

    for singles(0..4) => fn a_macro_writes_the_rest_of_a_pattern(x: u32) -> bool {
        macro_rules! rest { () => { .. }; }
        let pairs = [(x, 1u32), (2, 3), (4, 5)];
        matches!(&pairs[..x as usize], [_, rest!()])
    }

    for singles(0..3) => fn statements_and_blocks_are_fragments(x: u32) -> u32 {
        macro_rules! all { ($($s:stmt);*) => { $($s)* }; }
        macro_rules! both { ($a:expr, $b:block) => { $a $b }; }
        macro_rules! add { ($v:ident) => { $v += 1 }; }
        macro_rules! call { ($f:path, $l:lifetime, $x:expr) => { $l: { break $l $f($x, 4) } }; }
        all!(let mut y = x; const K: u32 = 3;; y *= K; if y > 3 { y += 1 });
        both!(if x == 1 { y += 10 }, { y *= 2 });
        add! { y }
        call!(std::cmp::max, 'done, y)
    }

    for singles([0]) => fn the_first_rule_that_matches_wins(_x: u32) -> [u32; 12] {
        macro_rules! kind {
            (0) => { 0 };
            ($_:lifetime) => { 1 };
            ($_:ident) => { 2 };
            ($_:literal) => { 3 };
            ({}) => { 4 };
            (< $_:ty >) => { 5 };
            ($_:expr) => { 6 };
            ($_:ty) => { 7 };
            ($($_:tt)*) => { 8 };
        }
        macro_rules! forward {
            (expr $e:expr) => { kind!($e) };
            (ty $t:ty) => { kind!($t) };
            (tt $t:tt) => { kind!($t) };
            (ident $i:ident) => { kind!($i) };
        }
        [
            kind!(0), kind!('a), kind!(fn), kind!(-1), kind!({}), kind!(<Option<u8> >), kind!(+=),
            forward!(expr 0), forward!(expr x), forward!(ty u8), forward!(tt 0), forward!(ident x),
        ]
    }

    for singles([0]) => fn a_fragment_ends_where_rustcs_does(_x: u32) -> [u32; 12] {
        macro_rules! path { ($_:path) => { 1 }; ($($_:tt)*) => { 0 }; }
        macro_rules! ty { ($_:ty) => { 1 }; ($($_:tt)*) => { 0 }; }
        macro_rules! pat { ($_:pat_param) => { 1 }; ($_:pat) => { 2 }; ($($_:tt)*) => { 0 }; }
        macro_rules! stmt { ($_:stmt) => { 1 }; ($($_:tt)*) => { 0 }; }
        [
            path!(a + b), path!(a!()), path!(a::B<C>), path!(a.b), ty!(a + 1), ty!(a * b), ty!(a + b),
            pat!(a | b), pat!(a + b), pat!(a if b), stmt!({} - 1), stmt!(a = 1),
        ]
    }

    for singles(0..3) => fn repetitions_nest(x: u32) -> [u32; 3] {
        macro_rules! rows { ($scale:expr; $($base:literal: [$($term:expr),*])*) => { [$(0 $(+ $term * $base * $scale)*),*] }; }
        rows!(x + 1; 1: [] 10: [x] 100: [1, 2, x])
    }

    for singles(0..3) => fn a_message_names_a_macros_arguments(x: u32) -> u32 {
        macro_rules! narrow {
            ($v:expr, $t:ty) => {{
                let x = 1;
                assert!($v != x, concat!(stringify!($v), " is no ", stringify!($t), ": {}"), $v);
                assert!($v != 2, "{}", stringify!(2.0));
                $v
            }};
        }
        narrow!(x, u8)
    }

    for singles(0..3) => fn a_macros_assertion_shows_its_own_variable(x: u32) -> u32 {
        macro_rules! below { ($e:expr, $limit:expr) => {{ let value = $e; assert!(value < $limit, "{value} is too large"); value }}; }
        below!(x * 2, 3)
    }
}
