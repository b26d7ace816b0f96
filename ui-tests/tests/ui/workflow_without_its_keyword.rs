use workflow_runtime::workflow;

workflow! {
    W() {
        node a() {}
    }
}

fn main() {
    let _ = W::run();
}
