use workflow_runtime::workflow;

struct Oops;

workflow! {
    workflow W() -> u8 {
        node fetch() -> Result<u8, Oops> { Ok(1) }
        edge fetch -> return;
    }
}

fn main() {
    let _ = W::run();
}
