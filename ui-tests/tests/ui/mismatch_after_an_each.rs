use workflow_runtime::workflow;

workflow! {
    workflow W(texts: Vec<String>) {
        #[each(text)]
        node length(text: &str) -> usize { text.len() }
        node show(_length: usize) {}
        edge texts -> length -> show;
    }
}

fn main() {
    let _ = W::run(vec![]);
}
