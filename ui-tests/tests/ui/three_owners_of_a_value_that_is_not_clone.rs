use workflow_runtime::workflow;

struct Token;

workflow! {
    workflow W(token: Token) {
        node a(_token: Token) {}
        node b(_token: Token) {}
        node c(_token: Token) {}
        edge token -> [a, b, c];
    }
}

fn main() {
    let _ = W::run(Token);
}
