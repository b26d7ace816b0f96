use workflow_runtime::workflow;

workflow! {
    #[durable]
    workflow Inner() {
        node work() {}
    }

    #[distributed]
    workflow W() {
        node part() = workflow Inner;
    }
}

fn main() {
    let _ = W::run();
}
