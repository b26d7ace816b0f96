//! A worker and a client of the release. `scripts/test-temporal-long` builds this against it.
//!
//! With `URL QUEUE DIRECTORY` it works until its input closes. With `ID COUNT` besides, it only
//! starts a run of so many items.

mod batches;

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use batches::{Batches, Post};
use workflow_runtime::Options;
use workflow_temporal::{Client, Worker};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [url, queue, directory, rest @ ..] = &arguments[..] else {
        anyhow::bail!("too few arguments")
    };
    let client = Client::connect(url, "default", queue).await?;
    if let [id, count] = rest {
        client.start::<Batches>(id, Options::new(), ((0..count.parse()?).collect(),)).await?;
        return Ok(());
    }
    let post = Arc::new(Post { name: "release", directory: directory.into() });
    let input_closed = tokio::task::spawn_blocking(|| std::io::stdin().read(&mut [0]));
    let worker = Worker::new(&client).register::<Batches>((post,));
    Ok(worker.grace(Duration::ZERO).run(input_closed).await?)
}
