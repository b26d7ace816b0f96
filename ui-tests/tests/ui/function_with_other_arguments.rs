use workflow_runtime::workflow;

async fn add(a: u8, b: u8) -> u8 { a + b }

workflow! {
    workflow W(a: u8) {
        node add(a: u8) -> u8 = add;
        edge a -> add;
    }
}

fn main() {
    let _ = W::run(1);
}
