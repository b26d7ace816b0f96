use workflow_runtime::workflow;

workflow! {
    workflow Inner() {}
    workflow W() {
        node inner() -> u8 = workflow Inner;
    }
}

fn main() {
    let _ = W::run();
}
