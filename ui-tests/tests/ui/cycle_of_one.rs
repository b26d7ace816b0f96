use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node a() {}
        edge a => a;
    }
}

fn main() {
    let _ = W::run();
}
