use workflow_runtime::workflow;

workflow! {
    workflow W(files: Vec<String>) {
        #[each(_files)]
        node parse(_files: Vec<String>) {}
        edge files -> parse;
    }
}

fn main() {
    let _ = W::run(vec![]);
}
