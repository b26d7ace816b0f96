use workflow_runtime::workflow;

workflow! {
    #[distributed]
    workflow W(#[context] hosts: &[&'static str]) {
        #[each(_host)]
        node ping(_host: &&'static str) {}
        edge hosts -> ping;
    }
}

fn main() {
    let _ = W::run(&[]);
}
