//! Headless Chromium.

use std::fs;
use std::process::Command;

use serde_json::Value;

/// Opens `page` with no network, runs `script` as the body of an async function, and gives what it
/// returns. The script may call `$` and `texts`, and fails if the page has thrown or fetched.
pub fn evaluate(page: &str, script: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let probe = format!(
        r#"<script>
        const $ = (selector) => document.querySelector(selector);
        const texts = (selector) => [...document.querySelectorAll(selector)]
            .filter((element) => element.checkVisibility()).map((element) => element.textContent.trim());
        addEventListener("load", async () => {{
            const value = await (async () => {{ {script} }})().catch((error) => faults.push(`${{error}}`));
            document.documentElement.textContent = `ANSWER ${{encodeURIComponent(JSON.stringify({{ value, faults }}))}} `;
        }});
        </script>"#
    );
    let watch = r#"<head><script>
        const faults = [];
        addEventListener("error", (event) => faults.push(event.message));
        addEventListener("securitypolicyviolation", (event) => faults.push(event.blockedURI));
        </script>"#;
    let file = folder.path().join("page.html");
    fs::write(&file, page.replacen("<head>", watch, 1) + &probe).unwrap();

    let mut chromium = Command::new("chromium");
    chromium.args(["--headless", "--disable-gpu", "--no-first-run", "--disable-sync"]);
    chromium.args(["--disable-background-networking", "--disable-component-update"]);
    chromium.args(["--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1280,900"]);
    chromium.arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
    // It refuses to start as root with its sandbox.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&fs::metadata(&file).unwrap()) == 0 {
        chromium.arg("--no-sandbox");
    }
    let output = chromium.args(["--virtual-time-budget=30000", "--dump-dom"]).arg(file).output();
    let output = output.expect("`chromium` is on the PATH");

    let dom = String::from_utf8_lossy(&output.stdout);
    let answer = dom.strip_prefix("<!DOCTYPE html>\n").and_then(|dom| dom.split_once(">ANSWER "));
    let (_, answer) =
        answer.unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    let json = percent_encoding::percent_decode_str(answer.split(' ').next().unwrap());
    let mut answer: Value = serde_json::from_str(&json.decode_utf8().unwrap()).unwrap();
    assert_eq!(answer["faults"], Value::Array(Vec::new()));
    answer["value"].take()
}
