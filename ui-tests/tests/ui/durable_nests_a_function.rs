use workflow_runtime::workflow;

async fn work() {}

workflow! {
    #[durable]
    workflow Outer() {
        node part() = workflow work;
    }
}

fn main() {}
