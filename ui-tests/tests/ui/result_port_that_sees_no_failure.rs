use workflow_runtime::workflow;

struct Oops;

workflow! {
    #[on_failure(fail_fast)]
    workflow W() -> Result<(), Oops> {
        node fetch() -> Result<u8, Oops> { Ok(1) }
        node show(_fetch: Result<u8, Oops>) {}
        edge fetch -> show;
    }
}

fn main() {
    let _ = W::run();
}
