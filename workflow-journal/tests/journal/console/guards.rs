//! Who is let in.

use workflow_runtime::Options;

use super::client::serve;
use super::list::Job;
use crate::cli::{error_kind, run};
use crate::support::{Place, place, script};

const PAGES: [&str; 7] = [
    "",
    "run?id=secret",
    "parts?id=secret&path=work",
    "text?id=secret&of=outcome&path=work",
    "workflow?name=Job",
    "act?id=secret&do=remove",
    "nowhere",
];

async fn with_a_run() -> Place {
    let place = place();
    Job::run_durable(&place.journal, "secret", Options::new(), &script([]))
        .await
        .into_result()
        .unwrap();
    place
}

#[tokio::test]
async fn no_page_opens_without_the_token_of_this_very_console() {
    let place = with_a_run().await;
    let (console, other) = (serve(&place.path, &[]), serve(&place.path, &[]));
    assert!(console.host.starts_with("127.0.0.1:") && console.token.len() == 32);
    for page in PAGES {
        for token in ["", &console.token[..31], &format!("{}0", console.token), &other.token] {
            let joint = if page.contains('?') { '&' } else { '?' };
            let headers = [
                &*format!("Authorization: Bearer {token}"),
                &format!("Cookie: workflow-journal={token}"),
            ];
            for method in ["GET", "POST"] {
                let reply =
                    console.send(&format!("{method} /{page}{joint}token={token}"), &headers, "");
                assert_eq!((reply.status, reply.header("set-cookie")), (401, None), "{page}");
                assert!(!reply.body.contains("secret") && !reply.body.contains("runs.db"));
            }
        }
    }
}

#[tokio::test]
async fn a_browser_trades_the_token_for_a_cookie_of_one_folder() {
    let place = with_a_run().await;
    let console = serve(&place.path, &[]);
    let line = format!("GET //elsewhere.test/run?token={}&id=secret", console.token);
    let welcome = console.send(&line, &["Accept: text/html"], "");
    let location = welcome.header("location").unwrap();
    let folder = location.strip_suffix("run?id=secret").unwrap();
    assert_eq!((welcome.status, folder.len()), (303, 18));
    let (cookie, attributes) = welcome.header("set-cookie").unwrap().split_once("; ").unwrap();
    assert_eq!(attributes, format!("Path={folder}; HttpOnly; SameSite=Lax"));

    let cookies = format!("Cookie: workflow-journal=planted; é=é; {cookie}");
    let page = console.send(&format!("GET {location}"), &[&cookies], "");
    assert!(page.status == 200 && !page.body.contains(&console.token));
    assert_eq!(console.send(&line, &[], "").status, 200, "a program needs no cookie");
}

#[tokio::test]
async fn a_foreign_host_or_origin_is_refused_even_with_the_token() {
    let place = with_a_run().await;
    let console = serve(&place.path, &["--allow-host", "ops.example"]);
    let status = |header: &str| console.send("GET /", &[&console.bearer(), header], "").status;
    for host in ["localhost:1", "LOCALHOST", "[::1]:80", "127.0.0.1:9", "ops.example:443"] {
        assert_eq!(status(&format!("Host: {host}")), 200, "{host}");
    }
    for host in
        ["", "a.test", "localhost.a.test", "127.0.0.1.a.test", "a.test@localhost", "192.0.2.1"]
    {
        assert_eq!(status(&format!("Host: {host}")), 403, "{host}");
    }
    let own = format!("http://{}", console.host);
    assert_eq!(status(&format!("Origin: {own}")), 200);
    for origin in [
        "null",
        "",
        "é",
        "http://a.test",
        "http://127.0.0.1:1",
        &format!("{own}0"),
        &format!("{own}.a.test"),
    ] {
        assert_eq!(status(&format!("Origin: {origin}")), 403, "{origin}");
    }
}

#[tokio::test]
async fn only_a_post_from_the_console_itself_changes_a_run() {
    let place = with_a_run().await;
    let (console, viewer) = (serve(&place.path, &[]), serve(&place.path, &["--read-only"]));
    let (link, cookie) =
        ("act?id=secret&do=remove", format!("Cookie: workflow-journal={}", console.token));
    let preview = console.page(link);
    let seal = format!("seal={}", preview.all("name=\"seal\" value=\"", "\"")[0]);
    let send = |method, headers: &[&str]| {
        console.send(&format!("{method} /{link}&{seal}"), headers, &seal).status
    };
    let origin = format!("Origin: http://{}", console.host);

    assert_eq!([send("GET", &[&cookie]), send("HEAD", &[&cookie])], [200, 200]);
    assert_eq!([send("PUT", &[&cookie, &origin]), send("DELETE", &[&cookie, &origin])], [405, 405]);
    assert_eq!([send("POST", &[&cookie]), send("POST", &[&cookie, "Origin: null"])], [403, 403]);
    assert_eq!([viewer.get(link).status, viewer.confirm(&preview, "").status], [403, 403]);
    assert!(!viewer.page("run?id=secret").body.contains("href=\"act"));
    assert_eq!(place.journal.runs().unwrap().len(), 1);

    assert_eq!(send("POST", &[&cookie, &origin]), 303);
    assert!(place.journal.runs().unwrap().is_empty());
}

#[tokio::test]
async fn oversized_and_malformed_requests_are_refused() {
    let place = with_a_run().await;
    let console = serve(&place.path, &[]);
    let (bearer, post) = (console.bearer(), "POST /act?id=secret&do=remove");
    let long = |bytes| "x".repeat(bytes);
    assert_eq!(console.get(&format!("run?id={}", long(20_000))).status, 414);
    assert_eq!(console.send("GET /", &[&bearer, &format!("X: {}", long(70_000))], "").status, 431);
    assert_eq!(console.send(post, &[&bearer, "Content-Length: 99999999999"], "").status, 413);
    let chunked = format!("100001\r\n{}\r\n0\r\n\r\n", long(0x10_0001));
    assert_eq!(console.send(post, &[&bearer, "Transfer-Encoding: chunked"], &chunked).status, 413);
    assert_eq!(console.send(post, &[&bearer], "seal=soon").status, 422);

    for (link, status, words) in [
        ("run", 400, "no `id`"),
        ("run?id=other", 404, "no run \"other\""),
        ("run?key=1", 400, "`key` cannot be"),
        ("run?key=1.abc", 404, "removed"),
        ("run?id=secret&path=work", 404, "no nested run at `work`"),
        ("parts?id=secret&path=work", 404, "no items or rounds"),
        ("parts?id=secret&only=some", 400, "`only` cannot be"),
        ("text?id=secret&of=input&path=x", 404, "no input `x`"),
        ("workflow?name=Other", 404, "no run of a workflow"),
        ("act?id=secret&do=explode", 400, "`do` cannot be"),
        ("?state=%3Cb%3E", 400, "`state` cannot be \"<b>\""),
        ("?within=never", 400, "`within` cannot be"),
        ("?after=x", 400, "`after` cannot be"),
    ] {
        assert_eq!(console.get(link).assert_says(&[words]).status, status, "{link}");
    }
}

#[tokio::test]
async fn every_answer_is_under_a_strict_policy() {
    let place = with_a_run().await;
    let console = serve(&place.path, &[]);
    for reply in
        PAGES.map(|page| console.get(page)).into_iter().chain([console.send("GET /", &[], "")])
    {
        let policy = reply.header("content-security-policy").unwrap();
        assert!(
            policy.starts_with("default-src 'none'") && policy.ends_with("frame-ancestors 'none'")
        );
        assert!(!policy.contains("unsafe") && !reply.body.contains(" style=\""));
        assert_eq!(reply.header("x-content-type-options"), Some("nosniff"));
        assert_eq!(reply.header("referrer-policy"), Some("same-origin"));
    }
}

#[test]
fn a_missing_file_or_a_taken_port_is_an_error() {
    let place = place();
    assert_eq!(error_kind("serve", &place.path.with_extension("none"), &[]), "NotFound");
    let console = serve(&place.path, &[]);
    let output = run("serve", &place.path, &["--port", console.host.split_once(':').unwrap().1]);
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(message.contains(&format!("cannot listen on {}", console.host)), "{message}");
}
