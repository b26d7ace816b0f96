use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node range() -> std::ops::Range<u8> { 0..1 }
        node show(_first: u8) {}
        edge range.strat -> show;
    }
}

fn main() {
    let _ = W::run();
}
