use workflow_runtime::workflow;

workflow! {
    workflow Crawl(depth: u8) {
        #[when(depth > 0)]
        node deeper(depth: u8) = workflow Crawl;
        edge depth -> deeper;
    }
}

fn main() {
    let _ = Crawl::run(3);
}
