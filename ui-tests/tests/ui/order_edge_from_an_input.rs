use workflow_runtime::workflow;

workflow! {
    workflow W(query: &str) {
        node search(query: &str) {}
        edge query => search;
    }
}

fn main() {
    let _ = W::run("");
}
