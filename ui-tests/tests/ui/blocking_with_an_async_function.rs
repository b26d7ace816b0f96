use workflow_runtime::workflow;

async fn hash() -> u8 { 1 }

workflow! {
    workflow W() {
        #[blocking]
        node hash() -> u8 = hash;
    }
}

fn main() {
    let _ = W::run();
}
