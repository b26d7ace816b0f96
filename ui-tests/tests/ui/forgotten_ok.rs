use workflow_runtime::workflow;

struct Oops;

workflow! {
    workflow W() -> Result<(), Oops> {
        node a() -> Result<u8, Oops> { 1 }
    }
}

fn main() {
    let _ = W::run();
}
