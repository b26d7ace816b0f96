use workflow_runtime::workflow;

workflow! {
    workflow W() {
        async fn fetch() -> u8 { 1 }
        node show(fetch: u8) {}
        edge fetch -> show;
    }
}

fn main() {
    let _ = W::run();
}
