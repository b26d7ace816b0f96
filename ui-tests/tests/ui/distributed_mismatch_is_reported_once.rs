use workflow_runtime::workflow;

workflow! {
    #[distributed]
    workflow W() {
        node count() -> u32 { 1 }
        node show(_text: String) {}
        edge count -> show;
    }
}

fn main() {
    let _ = W::run();
}
