use workflow_runtime::{Failure, workflow};

struct Oops;

workflow! {
    workflow W() -> Result<(), Oops> {
        node fetch() -> Result<u32, Oops> { Ok(1) }
        node show(fetch: Result<String, Failure<Oops>>) { drop(fetch) }
        edge fetch -> show;
    }
}

fn main() {
    let _ = W::run();
}
