//! trybuild builds these with this package's own features, whatever others in the workspace ask for.

#[test]
fn a_workflow_runs_but_timers_threads_and_journals_are_refused() {
    let cases = trybuild::TestCases::new();
    cases.pass("tests/ui/runs.rs");
    cases.compile_fail("tests/ui/*_without_*.rs");
}
