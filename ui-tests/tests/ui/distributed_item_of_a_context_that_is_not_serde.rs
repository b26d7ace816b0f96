use workflow_runtime::workflow;

struct Host;

workflow! {
    #[distributed]
    workflow W(#[context] hosts: &[Host]) {
        #[each(_host)]
        node ping(_host: &Host) {}
        edge hosts -> ping;
    }
}

fn main() {
    let _ = W::run(&[]);
}
