use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node search() -> u8 { 1 }
        node stats(results: u8) {}
        edge search -> stats.reslts;
    }
}

fn main() {
    let _ = W::run();
}
