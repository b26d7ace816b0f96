use workflow_runtime::workflow;

struct Oops;

workflow! {
    workflow W() -> Result<(), Oops> {
        #[timeout(1s)]
        node fetch() {}
    }
}

fn main() {
    let _ = W::run();
}
