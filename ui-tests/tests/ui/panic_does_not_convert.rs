use workflow_runtime::workflow;

struct Oops;

workflow! {
    workflow W() -> Result<(), Oops> {
        #[catch_panic]
        node fetch() {}
    }
}

fn main() {
    let _ = W::run();
}
