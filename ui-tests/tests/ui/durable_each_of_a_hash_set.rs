use workflow_runtime::workflow;

workflow! {
    #[durable]
    workflow W(ids: std::collections::HashSet<u8>) {
        #[each(_id)]
        node fetch(_id: u8) {}
        edge ids -> fetch;
    }
}

fn main() {
    let _ = W::run([1].into());
}
