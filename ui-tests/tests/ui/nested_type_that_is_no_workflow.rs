use workflow_runtime::workflow;

struct Token;

workflow! {
    workflow W() {
        node inner() = workflow Token;
    }
}

fn main() {
    let _ = W::run();
}
