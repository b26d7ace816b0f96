use workflow_runtime::workflow;

workflow! {
    workflow W(_count: u8) {}
}

fn main() {
    let _ = W::run();
}
