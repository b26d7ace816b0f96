use workflow_runtime::workflow;

workflow! {
    #[distributed]
    workflow W(#[context] region: String) -> String {
        edge region -> return;
    }
}

fn main() {
    let _ = W::run(String::new());
}
