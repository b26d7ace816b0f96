use workflow_runtime::workflow;

workflow! {
    #[distributed]
    workflow Inner() {}

    #[distributed]
    workflow Outer() {
        node part() -> u8 = workflow Inner;
    }
}

fn main() {}
