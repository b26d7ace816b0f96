use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node a() {}
        node b() {}
        a => b;
    }
}

fn main() {
    let _ = W::run();
}
