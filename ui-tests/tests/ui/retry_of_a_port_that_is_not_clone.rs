use workflow_runtime::workflow;

struct Token;

workflow! {
    workflow W(token: Token) {
        #[retry(3)]
        node spend(_token: Token) {}
        edge token -> spend;
    }
}

fn main() {
    let _ = W::run(Token);
}
