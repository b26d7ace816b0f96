use workflow_runtime::workflow;

workflow! {
    #[distributed]
    workflow W<T: Default>() {
        node make() -> T { T::default() }
    }
}

fn main() {
    let _ = W::<u8>::run();
}
