flows::workflow! {
    workflow W() {
        #[blocking]
        node fetch() {}
    }
}

fn main() {
    let _ = W::run();
}
