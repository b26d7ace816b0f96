use workflow_runtime::workflow;

workflow! {
    #[distributed]
    workflow W(#[context] hosts: Vec<&str>) {
        node ping(_hosts: Vec<&str>) {}
        edge hosts -> ping;
    }
}

fn main() {
    let _ = W::run(Vec::new());
}
