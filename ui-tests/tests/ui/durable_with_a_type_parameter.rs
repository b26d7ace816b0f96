use workflow_runtime::workflow;

workflow! {
    #[durable]
    workflow W<T>(value: T) {
        node store(_value: T) {}
        edge value -> store;
    }
}

fn main() {
    let _ = W::run(1);
}
