use workflow_runtime::workflow;

workflow! {
    #[distributed]
    workflow W(words: Vec<&str>) {
        node count(_words: Vec<&str>) {}
        edge words -> count;
    }
}

fn main() {
    let _ = W::run(Vec::new());
}
