use workflow_runtime::workflow;

workflow! {
    #[testable]
    workflow W() -> u8 {
        node count() -> u8 { 1 }
        edge count -> return;
    }
}

fn main() {
    let _ = W::stand_ins().count(|| "one");
}
