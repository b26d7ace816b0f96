use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node load() {}
        node summary() {}
        edge load => sumary;
    }
}

fn main() {
    let _ = W::run();
}
