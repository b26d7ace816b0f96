use workflow_runtime::workflow;

workflow! {
    workflow W() -> u8 {
        node a() -> u8 {
            "one"
        }
        edge a -> return;
    }
}

fn main() {
    let _ = W::run();
}
