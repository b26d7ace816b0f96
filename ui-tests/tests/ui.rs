//! One mistake to a case, beside the error that it gives. `TRYBUILD=overwrite` rewrites the errors.

#[test]
fn each_mistake_gives_its_error() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
