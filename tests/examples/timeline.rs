use crate::support::Sandbox;

const ONE_RUN_EACH: [(&str, &[&str], &str); 5] = [
    ("deploy", &[], "Deploy"),
    ("fetch", &["200"], "Forecast"),
    ("ingest", &["--rejects=rejects.csv"], "Ingest"),
    ("moderation", &[], "Moderation"),
    ("report", &[], "SearchReport"),
];

#[test]
fn each_example_writes_a_page() {
    for (example, arguments, workflow) in ONE_RUN_EACH {
        let sandbox = Sandbox::new();
        sandbox.run(example, &[arguments, &["--timeline=run.html"]].concat()).output();
        assert!(sandbox.read("run.html").contains(&format!("<title>{workflow} succeeded in ")));
    }
}

#[test]
fn a_failed_run_is_written_too_and_json_means_a_trace() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run("ingest", &["missing", "--timeline=run.json"]).code, Some(1));
    let trace: serde_json::Value = serde_json::from_str(&sandbox.read("run.json")).unwrap();
    assert_eq!(
        trace["traceEvents"][1]["args"]["error"],
        "cannot read missing: No such file or directory (os error 2)"
    );
}

#[test]
fn a_file_that_cannot_be_written_is_refused_before_anything_runs() {
    for example in ["deploy", "service"] {
        let ended = Sandbox::new().run(example, &["--timeline=missing/run.html"]);
        ended.assert_error(&["cannot write missing/run.html", "No such file"]);
        assert_eq!(ended.stdout, "");
    }
}

#[test]
fn ingest_shows_its_progress() {
    for journal in [&[][..], &["--journal=runs.db"]] {
        let ended = Sandbox::new().run("ingest", &[journal, &["--rejects=rejects.csv"]].concat());
        assert!(ended.stderr.contains("[Ingest 2/5] parse succeeded"), "{ended:#?}");
        assert!(ended.stderr.contains("10 items, 1 failed"), "{ended:#?}");
    }
}
