use workflow_runtime::workflow;

workflow! {
    workflow W(a: u8) {
        node show(a: impl std::fmt::Display) {}
        edge a -> show;
    }
}

fn main() {
    let _ = W::run(1);
}
