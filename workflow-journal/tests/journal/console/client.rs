//! A console in a process of its own, and requests that are sent just as they are written.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

pub struct Console {
    child: Child,
    pub host: String,
    pub token: String,
}

pub struct Reply {
    pub status: u16,
    pub head: String,
    pub body: String,
}

pub fn serve(journal: &Path, options: &[&str]) -> Console {
    serve_with(env!("CARGO_BIN_EXE_workflow-journal").as_ref(), journal, options)
}

pub fn serve_with(program: &Path, journal: &Path, options: &[&str]) -> Console {
    let mut command = Command::new(program);
    command.arg("serve").arg(journal).args(["--port", "0"]).args(options);
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
    let address = line.trim().split_once("http://").unwrap().1;
    let (host, token) = address.split_once("/?token=").unwrap();
    Console { child, host: host.to_owned(), token: token.to_owned() }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

pub fn escaped(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

impl Console {
    /// `line` is such as `GET /`. `Host` and `Content-Length` are added unless `headers` has them.
    pub fn send(&self, line: &str, headers: &[&str], body: &str) -> Reply {
        let lacks = |name| !headers.iter().any(|header| header.starts_with(name));
        let mut head = vec![format!("{line} HTTP/1.1"), "Connection: close".to_owned()];
        head.extend(lacks("Host").then(|| format!("Host: {}", self.host)));
        let is_unsized = lacks("Content-Length") && lacks("Transfer-Encoding");
        head.extend(is_unsized.then(|| format!("Content-Length: {}", body.len())));
        head.extend(headers.iter().map(|&header| header.to_owned()));
        head.push("Content-Type: application/x-www-form-urlencoded".to_owned());

        let (mut stream, mut reply) = (TcpStream::connect(&self.host).unwrap(), Vec::new());
        // The console may answer and hang up before it has read all of an oversized request.
        let _ = stream.write_all(format!("{}\r\n\r\n{body}", head.join("\r\n")).as_bytes());
        let _ = stream.read_to_end(&mut reply);
        let reply = String::from_utf8(reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        Reply { status: head[9..12].parse().unwrap(), head: head.to_owned(), body: body.to_owned() }
    }

    pub fn bearer(&self) -> String {
        format!("Authorization: Bearer {}", self.token)
    }

    /// `link` is relative, as on a page.
    pub fn get(&self, link: &str) -> Reply {
        self.send(&format!("GET /{}", link.trim_start_matches("./")), &[&self.bearer()], "")
    }

    #[track_caller]
    pub fn page(&self, link: &str) -> Reply {
        let page = self.get(link);
        assert_eq!(page.status, 200, "{link}: {}", page.text());
        page
    }

    /// Submits the form of a `preview`.
    pub fn confirm(&self, preview: &Reply, value: &str) -> Reply {
        let [action, seal] = ["<form method=\"post\" action=\"", "name=\"seal\" value=\""]
            .map(|before| preview.all(before, "\"").remove(0));
        let body = format!("seal={seal}&value={}", escaped(value));
        self.send(&format!("POST /{action}"), &[&self.bearer()], &body)
    }
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    fn main(&self) -> &str {
        self.body
            .split_once("<main")
            .and_then(|it| it.1.split_once("</main>"))
            .map_or(&self.body, |it| it.0)
    }

    /// What the content has between each `before` and the next `after`.
    pub fn all(&self, before: &str, after: &str) -> Vec<String> {
        let rests = self.main().split(before).skip(1);
        rests.map(|rest| unescaped(rest.split(after).next().unwrap())).collect()
    }

    /// The content without its tags.
    pub fn text(&self) -> String {
        let pieces = self.main().split('<').map(|it| it.split_once('>').map_or(it, |it| it.1));
        unescaped(&Vec::from_iter(pieces.flat_map(str::split_whitespace)).join(" "))
    }

    #[track_caller]
    pub fn assert_says(&self, sentences: &[&str]) -> &Self {
        let text = self.text();
        sentences.iter().for_each(|it| assert!(text.contains(it), "no {it:?} in {text}"));
        self
    }

    /// The class and the name of each row of the chart, such as `failed fetch[3]`.
    pub fn rows(&self) -> Vec<String> {
        let classes = self.all("<details class=\"row ", ">");
        let row = |tag: &String| {
            let parts = Vec::from_iter(tag.split('"'));
            format!("{} {}", parts[0].trim_end_matches(" critical"), parts[2])
        };
        classes.iter().map(row).filter(|row| !row.contains(" call")).collect()
    }

    #[track_caller]
    pub fn assert_rows(&self, wanted: &[&str]) -> &Self {
        let rows = self.rows();
        wanted
            .iter()
            .for_each(|it| assert!(rows.iter().any(|row| row == it), "no {it:?} in {rows:?}"));
        self
    }

    /// The ids in the list, as they are shown.
    pub fn ids(&self) -> Vec<String> {
        let links = self.all("<td class=\"id\"><a href=\"", "</a>");
        links.iter().map(|link| link.split_once("\">").unwrap().1.to_owned()).collect()
    }

    pub fn next_page(&self) -> Option<String> {
        self.all("rel=\"next\" href=\"", "\"").pop()
    }
}

fn unescaped(html: &str) -> String {
    let entities =
        [("&#34;", "\""), ("&#39;", "'"), ("&#60;", "<"), ("&#62;", ">"), ("&#38;", "&")];
    entities.iter().fold(html.to_owned(), |text, (entity, plain)| text.replace(entity, plain))
}
