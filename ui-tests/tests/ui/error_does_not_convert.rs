use workflow_runtime::workflow;

struct Oops;
struct Other;

workflow! {
    workflow W() -> Result<(), Oops> {
        node fetch() -> Result<(), Other> { Err(Other) }
    }
}

fn main() {
    let _ = W::run();
}
