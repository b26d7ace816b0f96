use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node count() -> u8 { 1 }
        edge count -> return;
    }
}

fn main() {
    let _ = W::run();
}
