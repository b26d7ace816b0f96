use flows::workflow;

workflow! {
    #[durable]
    workflow W() {
        node work() {}
    }
}

fn main() {
    let _ = W::run();
}
