use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node charge(#[idempotency_key] key: String) {}
    }
}

fn main() {
    let _ = W::run();
}
