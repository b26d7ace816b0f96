use workflow_runtime::workflow;

workflow! {
    #[distributed]
    workflow Inner(_name: String) {}

    #[distributed]
    workflow Outer(count: u8) {
        node part(count: u8) = workflow Inner;
        edge count -> part;
    }
}

fn main() {}
