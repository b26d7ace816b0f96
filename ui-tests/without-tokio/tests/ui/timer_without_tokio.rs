flows::workflow! {
    workflow W() {
        #[retry(3)]
        node fetch() {}
    }
}

fn main() {
    let _ = W::run();
}
