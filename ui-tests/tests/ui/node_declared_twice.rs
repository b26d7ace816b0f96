use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node load() -> u8 { 1 }
        node fetch(load: u8) {}
        node fetch() {}
        edge load -> fetch;
    }
}

fn main() {
    let _ = W::run();
}
