use workflow_runtime::workflow;

workflow! {
    workflow W() {
        #[blocking]
        node hash() { tokio::task::yield_now().await }
    }
}

fn main() {
    let _ = W::run();
}
