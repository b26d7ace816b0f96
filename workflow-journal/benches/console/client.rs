//! A console in a process of its own.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub struct Console {
    child: Child,
    host: String,
    token: String,
}

pub struct Page {
    pub body: String,
    pub tag: String,
    pub took: Duration,
}

impl Console {
    pub fn start(journal: &Path) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_workflow-journal"));
        command.arg("serve").arg(journal).args(["--port", "0"]).stdout(Stdio::piped());
        let (mut child, mut line) = (command.spawn().expect("a console"), String::new());
        BufReader::new(child.stdout.take().expect("a pipe")).read_line(&mut line).expect("a line");
        let address = line.trim().split_once("http://").and_then(|it| it.1.split_once("/?token="));
        let (host, token) = address.expect("an address");
        Self { child, host: host.to_owned(), token: token.to_owned() }
    }

    /// Gets no body if the page still has the `known` tag.
    pub fn get(&self, link: &str, known: &str) -> Page {
        let (Self { host, token, .. }, began, mut reply) = (self, Instant::now(), String::new());
        let request = format!(
            "GET /{link} HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {token}\r\n\
             If-None-Match: {known}\r\nConnection: close\r\n\r\n"
        );
        let mut stream = TcpStream::connect(host).expect("a connection");
        stream.write_all(request.as_bytes()).expect("a request");
        stream.read_to_string(&mut reply).expect("an answer");
        let took = began.elapsed();
        let (head, body) = reply.split_once("\r\n\r\n").expect("a head");
        let content = body.split_once("<main").map_or("", |it| it.1);
        assert!(
            matches!(&head[9..12], "200" | "304") && !content.contains("is damaged"),
            "{link}: {content}"
        );
        let tag = head.lines().find_map(|line| line.strip_prefix("etag: ")).unwrap_or(known);
        Page { body: body.to_owned(), tag: tag.to_owned(), took }
    }

    /// That of the threads that it has now. It keeps an idle one for ten seconds.
    pub fn processor_time(&self) -> Option<Duration> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.child.id())).ok()?;
        let of_thread = |thread: std::io::Result<fs::DirEntry>| {
            let figures = fs::read_to_string(thread.ok()?.path().join("schedstat")).ok()?;
            figures.split(' ').next()?.parse().ok().map(Duration::from_nanos)
        };
        threads.map(of_thread).sum()
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
