use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node a() { 1 }
    }
}

fn main() {
    let _ = W::run();
}
