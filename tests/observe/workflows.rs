//! The workflows that several of these tests look at.

use std::io::Error;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use workflow_runtime::{Options, Report, workflow};

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub async fn nap(millis: u64) {
    tokio::time::sleep(ms(millis)).await;
}

pub struct Post {
    pub author: u32,
    pub has_images: bool,
    /// What the text model fails with.
    pub outage: Option<String>,
}

workflow! {
    /// Decides whether a post may be published.
    pub workflow Moderation(#[context] calls: &AtomicU32, post: &Post) -> Result<bool, Error> {
        /// Reads the words.
        node text(post: &Post) -> Result<bool, Error> {
            nap(40).await;
            post.outage.clone().map_or(Ok(true), |outage| Err(Error::other(outage)))
        }

        #[when(post.has_images)]
        node image(post: &Post, text: &bool) -> bool {
            nap(100).await;
            *text && post.has_images
        }

        #[retry(3, backoff = 50ms)]
        node reputation(calls: &AtomicU32, author: u32) -> Result<u32, Error> {
            nap(35).await;
            let is_first = calls.fetch_add(1, Ordering::Relaxed) == 0;
            if is_first { Err(Error::other("busy")) } else { Ok(author) }
        }

        node decide(text: &bool, image: Option<bool>, reputation: u32) -> bool {
            nap(10).await;
            *text && image.unwrap_or(true) && reputation > 0
        }

        node audit() { nap(5).await }

        edge post -> [text, image];
        edge post.author -> reputation;
        edge text -> image => audit;
        edge [text, image, reputation] -> decide -> return;
    }

    /// Takes 10 ms for each unit of `number`, and fails for 3.
    pub workflow Check(number: u64) -> Result<u64, Error> {
        node test(number: u64) -> Result<u64, Error> {
            nap(10 * number).await;
            if number == 3 { Err(Error::other("three")) } else { Ok(number) }
        }
        edge number -> test -> return;
    }

    pub workflow Batch(numbers: Vec<u64>) -> Result<usize, Error> {
        #[each(number, limit = 2, keep_going)]
        node check(number: u64) -> Result<u64, Error> = workflow Check;

        node count(check: Vec<Result<u64, Error>>) -> usize { check.iter().flatten().count() }

        edge numbers -> check -> count -> return;
    }

    /// Has a match, a race, a merge, a wait, a loop and a withdrawal.
    pub workflow Answer(question: &str) -> usize {
        node intent(question: &str) -> Option<String> { nap(10).await; Some(question.to_owned()) }
        node vector(topic: String) -> usize { nap(500).await; topic.len() }
        #[after(50ms)]
        node keyword(topic: String) -> usize { nap(20).await; topic.len() }
        node manual(found: usize) -> usize { found }
        node chat() -> usize { 0 }
        #[repeat(draft, max = 3, every = 10ms)]
        node refine(draft: usize) -> usize { nap(10).await; draft + 1 }
        #[withdraw_on(refine)]
        node ticker() { nap(1_000).await }

        edge question -> intent;
        edge match intent {
            Some(topic) if topic != "<b>|" => [vector, keyword],
            Some(_) => chat,
            None => chat,
        }
        edge first [vector, keyword] -> manual;
        edge manual | chat -> refine -> return;
    }
}

pub async fn moderate(
    options: Options<'_>,
    has_images: bool,
    outage: Option<&str>,
) -> Report<bool, Error> {
    let post = Post { author: 7, has_images, outage: outage.map(String::from) };
    Moderation::run_with(options, &AtomicU32::new(0), &post).await
}
