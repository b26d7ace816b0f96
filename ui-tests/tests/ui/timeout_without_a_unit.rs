use workflow_runtime::workflow;

workflow! {
    workflow W() -> std::io::Result<()> {
        #[timeout(5)]
        node fetch() {}
    }
}

fn main() {
    let _ = W::run();
}
