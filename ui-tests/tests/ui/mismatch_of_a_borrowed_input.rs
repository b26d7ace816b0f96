use workflow_runtime::workflow;

workflow! {
    workflow W(count: &u32) {
        node show(_text: &str) {}
        edge count -> show;
    }
}

fn main() {
    let _ = W::run(&1);
}
