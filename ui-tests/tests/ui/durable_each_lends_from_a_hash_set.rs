use workflow_runtime::workflow;

workflow! {
    #[durable]
    workflow W() {
        node ids() -> std::collections::HashSet<u8> { [1].into() }
        #[each(_id)]
        node fetch(_id: &u8) {}
        edge ids -> fetch;
    }
}

fn main() {
    let _ = W::run();
}
