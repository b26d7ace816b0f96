use workflow_runtime::workflow;

workflow! {
    workflow W() {}
    //! Does nothing.
}

fn main() {
    let _ = W::run();
}
