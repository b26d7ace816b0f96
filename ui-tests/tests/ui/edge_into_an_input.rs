use workflow_runtime::workflow;

workflow! {
    workflow W(query: &str) {
        node search(query: &str) {}
        edge search -> query;
    }
}

fn main() {
    let _ = W::run("");
}
