use workflow_runtime::workflow;

workflow! {
    workflow W(#[contxt] limit: u8) {
        node fetch(limit: u8) {}
    }
}

fn main() {
    let _ = W::run(1);
}
