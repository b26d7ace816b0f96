use workflow_runtime::workflow;

workflow! {
    #[durable]
    workflow W() {
        node charge(#[idempotency_key] _key: u64) {}
    }
}

fn main() {
    let _ = W::run();
}
