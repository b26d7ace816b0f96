use workflow_runtime::workflow;

workflow! {
    #[durable]
    workflow Inner<S>(#[context] _store: &S) {}
    #[durable]
    workflow W(#[context] store: &u8) {
        node part(store: &u8) = workflow Inner;
    }
}

fn main() {}
