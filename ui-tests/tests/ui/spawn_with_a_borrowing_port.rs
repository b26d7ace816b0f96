use workflow_runtime::workflow;

workflow! {
    workflow W(text: &str) {
        #[spawn]
        node hash(text: &str) {}
        edge text -> hash;
    }
}

fn main() {
    let _ = W::run("");
}
