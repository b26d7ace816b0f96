use workflow_runtime::workflow;

workflow! {
    workflow W() -> u8 {
        node summary() -> u8 { 1 }
        node report(summary: u8, again: u8) -> u8 { summary + again }
        edge sumary -> report -> return;
        edge sumary -> report.again;
    }
}

fn main() {
    let _ = W::run();
}
