use workflow_runtime::workflow;

workflow! {
    workflow W<T>(rows: [T]) {}
    #[cfg(any())]
    workflow Removed(text: str) {}
}

fn main() {
    let _ = W::<u8>::run([1]);
}
