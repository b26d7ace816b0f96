use workflow_runtime::workflow;

workflow! {
    #[durable(version = -1)]
    workflow W() {}
}

fn main() {
    let _ = W::run();
}
