use workflow_runtime::workflow;

workflow! {
    #[distributed]
    workflow W<'a>(text: &'a str) -> &'a str {
        edge text -> return;
    }
}

fn main() {
    let _ = W::run("");
}
