use workflow_runtime::workflow;

workflow! {
    workflow W() {
        #[retyr(3)]
        node fetch() {}
    }
}

fn main() {
    let _ = W::run();
}
