use workflow_runtime::workflow;

workflow! {
    #[on_failure(failfast)]
    workflow W() {
        node fetch() {}
    }
}

fn main() {
    let _ = W::run();
}
