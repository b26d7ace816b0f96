use workflow_runtime::workflow;

workflow! {
    workflow W() {
        nod fetch() {}
        node show() {}
        edge fetch => show;
    }
}

fn main() {
    let _ = W::run();
}
