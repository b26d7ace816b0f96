use workflow_runtime::workflow;

workflow! {
    workflow W(count: u32) {
        #[each(_n)]
        node square(_n: &u32) {}
        edge count -> square;
    }
}

fn main() {
    let _ = W::run(3);
}
