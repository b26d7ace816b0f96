use workflow_runtime::workflow;

workflow! {
    workflow W(count: std::rc::Rc<u8>) {
        #[blocking]
        node hash(_count: std::rc::Rc<u8>) {}
        edge count -> hash;
    }
}

fn main() {
    let _ = W::run(std::rc::Rc::new(1));
}
