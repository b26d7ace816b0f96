use std::rc::Rc;
use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node count() {
            let count = Rc::new(1);
            tokio::task::yield_now().await;
            drop(count);
        }
    }
}

fn main() {
    tokio::spawn(W::run());
}
