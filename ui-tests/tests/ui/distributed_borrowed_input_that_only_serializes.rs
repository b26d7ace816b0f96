use workflow_runtime::workflow;

#[derive(serde::Serialize)]
struct Query;

workflow! {
    #[distributed]
    workflow W(query: &Query) {
        node fetch(_query: &Query) {}
        edge query -> fetch;
    }
}

fn main() {
    let _ = W::run(&Query);
}
