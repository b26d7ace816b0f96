use workflow_runtime::workflow;

workflow! {
    #[cfg(all())]
    #[durable]
    workflow W() {}
    #[cfg(any())]
    workflow W() {}
    #[cfg(not(any()))]
    #[durable]
    workflow W() {}
}

fn main() {
    let _ = W::run();
}
