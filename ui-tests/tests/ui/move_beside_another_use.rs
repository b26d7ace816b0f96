use workflow_runtime::workflow;

struct Token;

workflow! {
    workflow W() {
        node mint() -> (Token, u8) { (Token, 1) }
        node spend(token: Token) {}
        node count(count: u8) {}
        edge move mint.0 -> spend;
        edge mint.1 -> count;
    }
}

fn main() {
    let _ = W::run();
}
