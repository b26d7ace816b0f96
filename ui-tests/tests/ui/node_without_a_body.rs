use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node a() -> u8;
    }
}

fn main() {
    let _ = W::run();
}
