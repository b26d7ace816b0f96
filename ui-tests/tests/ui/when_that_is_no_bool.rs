use workflow_runtime::workflow;

workflow! {
    workflow W(count: u8) {
        #[when(count)]
        node a(count: u8) {}
        edge count -> a;
    }
}

fn main() {
    let _ = W::run(1);
}
