use workflow_runtime::workflow;

workflow! {
    workflow W(#[context] limit: u8) {
        node a() -> u8 { limit }
    }
}

fn main() {
    let _ = W::run(1);
}
