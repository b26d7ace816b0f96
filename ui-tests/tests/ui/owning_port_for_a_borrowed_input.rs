use workflow_runtime::workflow;

workflow! {
    workflow W(path: &str) {
        node read(_path: String) {}
        edge path -> read;
    }
}

fn main() {
    let _ = W::run("");
}
