use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node build() {}
        node test() {}
        edge build -> test;
    }
}

fn main() {
    let _ = W::run();
}
