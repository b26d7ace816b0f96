use workflow_runtime::workflow;

workflow! {
    workflow Inner(_count: u8) {}
    workflow W() {
        node inner() = workflow Inner;
    }
}

fn main() {
    let _ = W::run();
}
