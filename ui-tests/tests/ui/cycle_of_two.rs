use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node a(b: u8) -> u8 { b }
        node b(a: u8) -> u8 { a }
        edge a -> b;
        edge b -> a;
    }
}

fn main() {
    let _ = W::run();
}
