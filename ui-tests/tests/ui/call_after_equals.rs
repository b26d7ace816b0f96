use workflow_runtime::workflow;

workflow! {
    workflow W(a: u8) {
        node add(a: u8) -> u8 = add(a, 1);
        edge a -> add;
    }
}

fn main() {
    let _ = W::run(1);
}
