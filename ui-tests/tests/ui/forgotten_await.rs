use workflow_runtime::workflow;

async fn fetch() -> u8 { 1 }

workflow! {
    workflow W() {
        node a() -> u8 { fetch() }
    }
}

fn main() {
    let _ = W::run();
}
