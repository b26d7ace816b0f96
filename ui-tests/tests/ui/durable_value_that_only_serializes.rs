use workflow_runtime::workflow;

#[derive(serde::Serialize)]
struct Page;

workflow! {
    #[durable]
    workflow W() -> std::io::Result<Page> {
        node fetch() -> std::io::Result<Page> { Ok(Page) }
        edge fetch -> return;
    }
}

fn main() {
    let _ = W::run();
}
