use workflow_runtime::workflow;

workflow! {
    workflow W(#[context] limit: u32) {
        node fetch(limit: usize) { println!("{limit}") }
    }
}

fn main() {
    let _ = W::run(1);
}
