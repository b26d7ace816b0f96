use workflow_runtime::workflow;

struct Token;

workflow! {
    workflow W() {
        node mint() -> (Token, u8) { (Token, 1) }
        node spend(_token: Token) {}
        edge mint.0 -> spend;
    }
}

fn main() {
    let _ = W::run();
}
