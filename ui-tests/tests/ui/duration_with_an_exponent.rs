use workflow_runtime::workflow;

workflow! {
    workflow W() {
        #[after(1e3ms)]
        node a() {}
    }
}

fn main() {
    let _ = W::run();
}
