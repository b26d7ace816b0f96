use workflow_runtime::workflow;

workflow! {
    workflow W() {}
}

fn main() {
    let _: workflow_runtime::StandIns<'_, W>;
}
