use workflow_runtime::workflow;

workflow! {
    workflow W<S: ?Sized>(#[context] store: &S) {
        node read(store: S) { let _ = store; }
    }
}

fn main() {}
