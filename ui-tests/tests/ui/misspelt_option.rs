use workflow_runtime::workflow;

workflow! {
    workflow W() {
        #[retry(3, backof = 1s)]
        node fetch() {}
    }
}

fn main() {
    let _ = W::run();
}
