use workflow_runtime::workflow;

struct Pool;

workflow! {
    #[distributed]
    workflow W(#[context] pool: Pool) {
        node fetch(_pool: Pool) {}
        edge pool -> fetch;
    }
}

fn main() {
    let _ = W::run(Pool);
}
