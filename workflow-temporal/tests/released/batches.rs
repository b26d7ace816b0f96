//! The workflow that a worker of the release and one of the checkout both have.

use std::path::PathBuf;
use std::time::Duration;

use workflow_runtime::workflow;

pub struct Post {
    /// What the worker answers.
    pub name: &'static str,
    pub directory: PathBuf,
}

workflow! {
    /// Item `n` waits for the file `go-n`, leaves the file `done-n`, and gives its worker's name.
    #[distributed]
    pub workflow Batches(#[context] post: &Post, items: Vec<u32>) -> Vec<String> {
        #[each(item, limit = 1)]
        node batch(post: &Post, item: u32) -> String = workflow Batch;

        edge items -> batch -> return;
    }

    #[distributed]
    pub workflow Batch(#[context] post: &Post, item: u32) -> String {
        node work(post: &Post, item: u32) -> String {
            while !post.directory.join(format!("go-{item}")).exists() {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
            std::fs::write(post.directory.join(format!("done-{item}")), "").unwrap();
            post.name.to_owned()
        }

        edge item -> work -> return;
    }
}
