use workflow_runtime::workflow;

workflow! {
    workflow W() -> u8 {
        #[when(false)]
        node maybe() -> u8 { 1 }
        edge maybe -> return;
    }
}

fn main() {
    let _ = W::run();
}
