use workflow_runtime::workflow;

workflow! {
    workflow W<P>() {
        node part() = workflow P;
    }
}

fn main() {
    let _ = W::<u8>::run();
}
