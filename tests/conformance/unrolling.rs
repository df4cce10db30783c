//! `#[unroll]` changes a loop's code and not its meaning, and the host never sees it.

use sarek::prelude::*;

use crate::harness::singles;

#[device]
mod polynomial {
    pub struct Cubic(pub [u32; 4]);

    impl Cubic {
        pub fn at(&self, x: u32) -> u32 {
            let mut value = 0;
            #[unroll]
            for coefficient in self.0 {
                value = value * x + coefficient;
            }
            value
        }
    }
}

macro_rules! with_a_loop_as_a_fragment {
    ($name:ident($x:ident) $repeated:expr) => {
        #[device]
        fn $name(mut $x: u32) -> u32 {
            #[unroll(2)]
            $repeated;
            $x
        }
    };
}

with_a_loop_as_a_fragment!(odd_part(x) while x > 0 && x % 2 == 0 { x /= 2 });

agree! {
    for singles(0..20) => fn every_kind_of_loop(n: u32) -> [u32; 4] {
        let (mut sum, mut unroll) = (0, n);
        #[allow(unused_labels)]
        #[unroll(4)]
        'rows: for row in 0..n {
            #[unroll]
            for column in 0..3 {
                if row * column == 10 {
                    continue 'rows;
                }
                sum += row ^ column;
            }
        }
        let steps = #[unroll(1)]
        loop {
            unroll += 3;
            if unroll % 7 == 0 {
                break unroll;
            }
        };
        [sum, steps, polynomial::Cubic([1, 2, 3, 4]).at(n), odd_part(n)]
    }
}

#[test]
fn a_count_of_one_reaches_the_driver() {
    #[kernel]
    fn rolled(#[each] y: &mut f32) {
        #[unroll(1)]
        for _ in 0..4 {
            *y = y.sqrt();
        }
    }
    let ptx = rolled::compiled().ptx();
    assert!(ptx.contains("nounroll"), "{ptx}");
}
