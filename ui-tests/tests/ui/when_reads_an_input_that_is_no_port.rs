use workflow_runtime::workflow;

workflow! {
    workflow W(enabled: bool) {
        #[when(enabled)]
        node a() {}
    }
}

fn main() {
    let _ = W::run(true);
}
