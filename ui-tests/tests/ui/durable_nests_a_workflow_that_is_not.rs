use workflow_runtime::workflow;

workflow! {
    workflow Inner() {
        node work() {}
    }

    #[durable]
    workflow W() {
        node part() = workflow Inner;
    }
}

fn main() {
    let _ = W::run();
}
