use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node a() -> u8 { 1 }
        node sum(a: u8, a: u8) {}
        edge a -> sum;
    }
}

fn main() {
    let _ = W::run();
}
