use workflow_runtime::workflow;

workflow! {
    workflow W() {
        #[when]
        node a() {}
    }
}

fn main() {
    let _ = W::run();
}
