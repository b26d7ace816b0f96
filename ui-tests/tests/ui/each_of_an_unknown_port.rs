use workflow_runtime::workflow;

workflow! {
    workflow W(files: Vec<String>) {
        #[each(fiel)]
        node parse(file: String) {}
        edge files -> parse;
    }
}

fn main() {
    let _ = W::run(vec![]);
}
