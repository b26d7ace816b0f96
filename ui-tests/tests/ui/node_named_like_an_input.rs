use workflow_runtime::workflow;

workflow! {
    workflow W(count: u8) {
        node count(count: u8) {}
        edge count -> count;
    }
}

fn main() {
    let _ = W::run(1);
}
