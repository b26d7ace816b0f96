use workflow_runtime::workflow;

workflow! {
    workflow W(text: &str) {
        node first(text: &str) -> &str { &text[..1] }
        edge text -> first;
    }
}

fn main() {
    let _ = W::run("");
}
