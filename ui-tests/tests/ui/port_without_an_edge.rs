use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node summary() -> u8 { 1 }
        node report(summary: u8, stats: u8) {}
        edge summary -> report;
    }
}

fn main() {
    let _ = W::run();
}
