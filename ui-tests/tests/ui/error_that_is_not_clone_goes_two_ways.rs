use workflow_runtime::workflow;

struct Oops;

workflow! {
    workflow W() -> Result<u8, Oops> {
        node fetch() -> Result<u8, Oops> { Ok(1) }
        node log(_fetch: Result<u8, Oops>) {}
        edge fetch -> [log, return];
    }
}

fn main() {
    let _ = W::run();
}
