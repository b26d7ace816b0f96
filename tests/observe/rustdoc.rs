//! A workflow's page in plain rustdoc.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::browser::evaluate;

const SOURCE: &str = r#"
workflow_runtime::workflow! {
    /// Sorts the post.
    pub workflow Sorter<'a>(#[context] limit: usize, pairs: Vec<(u8, &'a str)>) -> usize {
        /// Counts *all* | any
        /// of them.
        ///
        /// Not in the table.
        node count(limit: usize, items: Vec<(u8, &'a str)>) -> usize { items.len().min(limit) }

        #[when(*count > 0 || "`<b>".is_empty())]
        node end(count: &usize) { let _ = count; }

        node graph() {}

        edge pairs -> count.items;
        edge count -> [end, return];
        edge end => graph;
    }
}
"#;

#[test]
#[ignore = "needs Chromium"]
fn the_page_has_a_picture_and_a_table_of_nodes() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let package = Path::new(env!("CARGO_TARGET_TMPDIR")).join("documented");
    fs::create_dir_all(package.join("src")).unwrap();
    let manifest = format!(
        "[workspace]\n[package]\nname = 'documented'\nedition = '2024'\n[dependencies]\n\
         workflow-runtime = {{ path = '{}', default-features = false }}",
        root.join("workflow-runtime").display(),
    );
    fs::write(package.join("Cargo.toml"), manifest).unwrap();
    fs::write(package.join("src/lib.rs"), SOURCE).unwrap();
    fs::copy(root.join("Cargo.lock"), package.join("Cargo.lock")).unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["doc", "--quiet", "--offline", "--no-deps", "--target-dir", "target"]);
    assert!(
        cargo.env("RUSTDOCFLAGS", "-D warnings").current_dir(&package).status().unwrap().success()
    );

    let folder = package.join("target/doc/documented");
    let page = fs::read_to_string(folder.join("struct.Sorter.html")).unwrap();
    let page =
        page.replacen("<head>", &format!("<head><base href='file://{}/'>", folder.display()), 1);
    let script = r#"
        const labels = [...document.querySelectorAll(".docblock svg text")];
        const fits = (text) => text.getBBox().width < text.previousSibling.getBBox().width;
        return {
            boxes: labels.filter(fits).map((text) => text.textContent),
            edges: [...document.querySelectorAll(".docblock svg title")].map((title) => title.textContent),
            dashed: texts(".docblock [stroke-dasharray]"),
            rows: [...document.querySelectorAll(".docblock tbody tr")].map((row) => [...row.cells].map((cell) => cell.innerText)),
        };"#;
    let expected = json!({
        "boxes": ["pairs", "count", "end", "graph", "return"],
        "edges": [
            "pairs -> count.items: Vec<(u8, &'a str)>",
            "count -> end.count: &usize",
            "count -> return",
            "end => graph",
        ],
        "dashed": ["end => graph"],
        "rows": [
            ["count", "limit: usize\nitems: Vec<(u8, &'a str)> from pairs", "usize", "Counts all | any of them."],
            ["end", "count: &usize", "()", r#"#[when(*count > 0 || "`<b>".is_empty())]"#],
            ["graph", "after end", "()", ""],
        ],
    });
    assert_eq!(evaluate(&page, script), expected);
}
