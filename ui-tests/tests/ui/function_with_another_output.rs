use workflow_runtime::workflow;

async fn fetch() -> u8 { 1 }

workflow! {
    workflow W() {
        node fetch() -> String = fetch;
    }
}

fn main() {
    let _ = W::run();
}
