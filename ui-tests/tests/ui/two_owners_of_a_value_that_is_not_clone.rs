use workflow_runtime::workflow;

struct Token;

workflow! {
    workflow W() {
        node mint() -> Token { Token }
        node a(mint: Token) { drop(mint) }
        node b(mint: Token) { drop(mint) }
        edge mint -> [a, b];
    }
}

fn main() {
    let _ = W::run();
}
