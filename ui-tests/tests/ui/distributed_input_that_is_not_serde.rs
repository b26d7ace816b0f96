use workflow_runtime::workflow;

struct Pool;

workflow! {
    #[distributed]
    workflow W(pool: &Pool) {
        node fetch(_pool: &Pool) {}
        edge pool -> fetch;
    }
}

fn main() {
    let _ = W::run(&Pool);
}
