use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node load() -> Strng { String::new() }
        node show(_load: &str) {}
        edge load -> show;
    }
}

fn main() {
    let _ = W::run();
}
