//! What the build's configuration, or an item that nothing names, would change unseen.
#![allow(dead_code, unnameable_test_items, non_local_definitions)]

#[sarek::device]
mod derives {
    #[cfg_attr(all(), derive(Copy))]
    #[derive(Clone)]
    struct Refused(u32);

    #[cfg_attr(test, derive(Hash))]
    struct Accepted(#[cfg_attr(test, allow(unused))] u32);

    #[test]
    fn is_left_to_the_host() {
        drop(vec![1]);
    }
}

#[sarek::device]
fn in_an_assignee(x: u32) -> u32 {
    let first;
    [#[cfg(any())] _, first, ..] = [x, 10, 20];
    first
}

#[sarek::device]
fn on_a_closures_parameter(x: u32) -> u32 {
    (|#[cfg(all())] x| x)(x)
}

#[sarek::device]
fn a_test_in_a_body() {
    #[test]
    fn hides() {}
}

#[sarek::device]
fn an_impl_in_an_unnamed_constant() {
    struct Guard;
    const _: () = {
        impl Drop for Guard {
            fn drop(&mut self) {}
        }
    };
}

fn main() {}
