use workflow_runtime::workflow;

workflow! {
    workflow W() -> u8 {
        node count() -> u8 { 1 }
    }
}

fn main() {
    let _ = W::run();
}
