use workflow_runtime::workflow;

workflow! {
    workflow W(files: Vec<String>) {
        #[each(_file)]
        node parse(_file: u32) {}
        edge files -> parse;
    }
}

fn main() {
    let _ = W::run(vec![]);
}
