//! A way to a server that a test can stall.

use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use super::Server;

pub struct Network {
    pub url: String,
    is_stalled: watch::Sender<bool>,
}

impl Network {
    pub async fn to(server: &Server) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (is_stalled, watched) = watch::channel(false);
        let target = server.url().replace("http://", "");
        tokio::spawn(async move {
            while let Ok((near, _)) = listener.accept().await {
                let far = TcpStream::connect(&target).await.unwrap();
                let ((from_near, to_near), (from_far, to_far)) =
                    (near.into_split(), far.into_split());
                tokio::spawn(carry(from_near, to_far, watched.clone()));
                tokio::spawn(carry(from_far, to_near, watched.clone()));
            }
        });
        Self { url, is_stalled }
    }

    /// Holds back all bytes for a while, and loses none.
    pub async fn stall(&self, duration: Duration) {
        self.is_stalled.send_replace(true);
        tokio::time::sleep(duration).await;
        self.is_stalled.send_replace(false);
    }
}

async fn carry(mut from: OwnedReadHalf, mut to: OwnedWriteHalf, mut stall: watch::Receiver<bool>) {
    let mut buffer = vec![0; 1 << 16];
    while let Ok(length @ 1..) = from.read(&mut buffer).await {
        let is_open = stall.wait_for(|is_stalled| !is_stalled).await.is_ok();
        if !is_open || to.write_all(&buffer[..length]).await.is_err() {
            break;
        }
    }
}
