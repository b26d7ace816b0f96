use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node image() -> u8 { 1 }
        node decide(_image: Option<u8>) {}
        edge image -> decide;
    }
}

fn main() {
    let _ = W::run();
}
