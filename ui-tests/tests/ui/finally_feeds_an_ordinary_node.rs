use workflow_runtime::workflow;

workflow! {
    workflow W() {
        #[finally]
        node tear_down() {}
        node notify() {}
        edge tear_down => notify;
    }
}

fn main() {
    let _ = W::run();
}
