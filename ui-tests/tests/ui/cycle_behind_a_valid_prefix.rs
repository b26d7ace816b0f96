use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node build() {}
        node test() {}
        node deploy() {}
        edge build => test;
        edge test => deploy;
        edge deploy => test;
    }
}

fn main() {
    let _ = W::run();
}
