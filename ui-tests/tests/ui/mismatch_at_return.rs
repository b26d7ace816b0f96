use workflow_runtime::workflow;

struct Oops;

workflow! {
    workflow W() -> Result<String, Oops> {
        node count() -> u32 { 1 }
        edge count -> return;
    }
}

fn main() {
    let _ = W::run();
}
