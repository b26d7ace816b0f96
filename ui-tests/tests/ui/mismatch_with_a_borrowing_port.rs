use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node count() -> u32 { 1 }
        node show(_text: &str) {}
        edge count -> show;
    }
}

fn main() {
    let _ = W::run();
}
