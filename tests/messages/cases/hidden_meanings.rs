use sarek::prelude::*;

mod outer {
    use sarek::prelude::*;

    #[device]
    pub fn scale(x: f32) -> f32 {
        x * 2.0
    }

    mod shadows_a_helper {
        use super::*;

        fn scale(x: f32) -> f32 {
            x * 3.0
        }

        #[kernel]
        fn uses_it(#[each] y: &mut f32) {
            *y = scale(*y);
        }
    }
}

#[allow(non_upper_case_globals)]
const zero: u32 = 0;

#[kernel]
fn constant_in_a_pattern(#[each] y: &mut u32) {
    *y = match *y {
        zero => 1,
        _ => 2,
    };
}

#[device]
struct Guard(u32);

impl Drop for Guard {
    fn drop(&mut self) {}
}

fn main() {}
