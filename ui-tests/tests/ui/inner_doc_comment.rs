use workflow_runtime::workflow;

workflow! {
    workflow W() {
        //! Does nothing,
        //! and quickly.
        node a() {}
    }
}

fn main() {
    let _ = W::run();
}
