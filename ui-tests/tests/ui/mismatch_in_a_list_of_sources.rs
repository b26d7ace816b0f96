use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node left() -> u8 { 1 }
        node right() -> u16 { 2 }
        node sum(left: u8, right: u8) { _ = left + right }
        edge [left, right] -> sum;
    }
}

fn main() {
    let _ = W::run();
}
