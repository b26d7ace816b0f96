use workflow_runtime::workflow;

workflow! {
    #[deny(deprecated)]
    workflow W() {
        #[retry(3, backoff = 1min)]
        node poll() {}
        #[retry(3, backoff = 1min)]
        #[allow(deprecated)]
        node excused() {}
        #[retry(3, backoff = 1min, max_backoff = 1h)]
        node patient() {}
        #[retry(3, backoff = 30s)]
        node at_the_limit() {}
    }
}

fn main() {}
