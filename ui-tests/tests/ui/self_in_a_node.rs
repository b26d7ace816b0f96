use workflow_runtime::workflow;

workflow! {
    workflow W() -> u8 {
        node limit() -> u8 { Self::LIMIT + Self::SPARE }
        edge limit -> return;
    }
}

fn main() {
    let _ = W::run();
}
