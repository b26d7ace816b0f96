use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node a() {}
    }
    workflow W() {
        node b() {}
    }
}

fn main() {
    let _ = W::run();
}
