use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node start() {}
        node a() {}
        node b() {}
        node c() {}
        edge start => c => a => b => c;
    }
}

fn main() {
    let _ = W::run();
}
