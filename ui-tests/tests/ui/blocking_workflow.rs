use workflow_runtime::workflow;

workflow! {
    workflow Inner() {}
    workflow W() {
        #[blocking]
        node inner() = workflow Inner;
    }
}

fn main() {
    let _ = W::run();
}
