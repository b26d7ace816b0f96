use workflow_runtime::workflow;

workflow! {
    #[durable]
    workflow W(id: String) {
        node charge(#[idempotency_key] key: String) {}
        edge id -> charge.key;
    }
}

fn main() {
    let _ = W::run(String::new());
}
