use workflow_runtime::workflow;

workflow! {
    #[testable]
    workflow W() {
        node a() {}
        edge a => a;
    }
}

fn main() {
    let _ = W::stand_ins().a(|| ());
}
