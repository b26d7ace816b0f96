use workflow_runtime::workflow;

struct App;

workflow! {
    workflow Inner(#[context] _app: &App, _count: u8) {}
    workflow W(#[context] _app: &App, count: u8) {
        node part(count: u8) = workflow Inner;
        edge count -> part;
    }
}

fn main() {}
