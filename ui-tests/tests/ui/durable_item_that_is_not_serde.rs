use workflow_runtime::workflow;

struct Page;

workflow! {
    #[durable]
    workflow W(ids: Vec<u8>) -> Vec<Page> {
        #[each(_id)]
        node fetch(_id: u8) -> Page { Page }
        edge ids -> fetch -> return;
    }
}

fn main() {
    let _ = W::run(vec![1]);
}
