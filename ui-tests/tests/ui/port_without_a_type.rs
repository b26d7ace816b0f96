use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node a() -> u8 { 1 }
        node b(a) { println!("{a}") }
        edge a -> b;
    }
}

fn main() {
    let _ = W::run();
}
