use workflow_runtime::workflow;

workflow! {
    workflow W() -> Result<(), String> {
        #[retry(3, delay = |_| Some(1s))]
        node a() -> Result<(), String> { Ok(()) }
    }
}

fn main() {
    let _ = W::run();
}
