use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node a() -> u8 { 1 }
        node b() -> u8 { 2 }
        node sum(left: u8) {}
        edge a -> sum.left;
        edge b -> sum.left;
    }
}

fn main() {
    let _ = W::run();
}
