//! What a test build, or an item that nothing names, would change unseen.
#![allow(dead_code, unnameable_test_items, non_local_definitions)]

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

#[sarek::device]
fn a_derive_in_a_body() {
    use std::hash::Hash as Foreign;

    #[derive(Foreign)]
    struct Local;
}

fn main() {}
