use workflow_runtime::workflow;

workflow! {
    workflow W() {
        #[when(true)]
        node user() -> Option<u8> { None }
        node greet(_user: Option<u8>) {}
        edge user -> greet;
    }
}

fn main() {
    let _ = W::run();
}
