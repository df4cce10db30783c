#![allow(dead_code, unused_mut)]

macro_rules! with_attributes {
    ($(#[$meta:meta])*) => {
        #[sarek::device]
        mod forwarded {
            pub trait Cost {
                fn cost(&self) -> u32 {
                    1
                }
            }

            impl Cost for u32 {
                $(#[$meta])*
                fn cost(&self) -> u32 {
                    2
                }
            }
        }
    };
}
with_attributes!(#[cfg(any())]);

#[sarek::device]
fn raw(mut x: u32) -> u32 {
    #[r#cfg(any())]
    {
        x += 1;
    }
    x
}

#[sarek::device]
#[repr(u128)]
enum Wide {
    Small = (1 << 70) >> 65,
}

fn main() {}
