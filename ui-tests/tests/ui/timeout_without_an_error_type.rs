use workflow_runtime::workflow;

workflow! {
    workflow W() {
        #[timeout(1s)]
        node fetch() {}
    }
}

fn main() {
    let _ = W::run();
}
