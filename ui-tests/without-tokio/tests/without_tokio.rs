//! trybuild builds these with this package's own features, whatever others in the workspace ask for.

#[test]
fn a_workflow_runs() {
    trybuild::TestCases::new().pass("tests/ui/runs.rs");
}

#[rustversion::attr(not(stable(1.95)), ignore = "the errors were recorded with Rust 1.95")]
#[test]
fn timers_threads_and_journals_are_refused() {
    trybuild::TestCases::new().compile_fail("tests/ui/*_without_*.rs");
}
