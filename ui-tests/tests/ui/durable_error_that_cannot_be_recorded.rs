use workflow_runtime::workflow;

struct Oops;

workflow! {
    #[durable]
    workflow W() -> Result<(), Oops> {
        node fetch() -> Result<(), Oops> { Err(Oops) }
        node store() -> Result<(), Oops> { Err(Oops) }
    }
}

fn main() {
    let _ = W::run();
}
