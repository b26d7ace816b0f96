use workflow_runtime::workflow;

workflow! {
    workflow W(a: u8, a: u8) {}
}

fn main() {
    let _ = W::run(1, 2);
}
