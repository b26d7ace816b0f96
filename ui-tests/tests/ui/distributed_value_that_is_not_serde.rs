use workflow_runtime::workflow;

struct Page;

workflow! {
    #[distributed]
    workflow W() -> Page {
        node fetch() -> Page { Page }
        edge fetch -> return;
    }
}

fn main() {
    let _ = W::run();
}
