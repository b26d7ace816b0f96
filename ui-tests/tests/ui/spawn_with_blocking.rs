use workflow_runtime::workflow;

workflow! {
    workflow W() {
        #[spawn]
        #[blocking]
        node hash() {}
    }
}

fn main() {
    let _ = W::run();
}
