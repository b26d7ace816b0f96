use workflow_runtime::workflow;

workflow! {
    #[distributed]
    workflow Publish() {
        node draft() = workflow Draft;
    }

    #[distributed]
    workflow Draft() {
        node review() = workflow Review;
    }

    #[distributed]
    workflow Review() {
        node redo() = workflow Draft;
    }
}

fn main() {
    let _ = (Publish::run(), Draft::run(), Review::run());
}
