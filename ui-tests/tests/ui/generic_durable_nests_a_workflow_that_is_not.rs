use workflow_runtime::workflow;

workflow! {
    workflow Inner<S>(_store: &S) {}
    #[distributed]
    workflow W<S>(#[context] store: &S) {
        node part(store: &S) = workflow Inner<S>;
    }
}

fn main() {}
