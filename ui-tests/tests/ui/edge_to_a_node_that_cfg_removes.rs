use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node build() {}
        #[cfg(any())]
        node audit() {}
        edge build => audit;
    }
}

fn main() {
    let _ = W::run();
}
