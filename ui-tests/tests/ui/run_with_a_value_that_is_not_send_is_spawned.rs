use std::rc::Rc;
use workflow_runtime::workflow;

workflow! {
    workflow W() {
        node count() -> Rc<u8> { Rc::new(1) }
        node show(_count: Rc<u8>) {}
        edge count -> show;
    }
}

fn main() {
    tokio::spawn(W::run());
}
