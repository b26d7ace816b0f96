use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node a() {}
        node b() {}
        edge a => b
        node c() {}
    }
}

fn main() {
    let _ = W::run();
}
