//! Pins what a user is told about code that does not compile.
//!
//! `TRYBUILD=overwrite cargo test --test messages` accepts new messages.

#[test]
fn each_mistake_has_its_message() {
    trybuild::TestCases::new().compile_fail("tests/messages/*.rs");
}
