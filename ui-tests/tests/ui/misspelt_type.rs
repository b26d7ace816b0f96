use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node load() -> String { String::new() }
        node show(_load: Strng) {}
        edge load -> show;
    }
}

fn main() {
    let _ = W::run();
}
