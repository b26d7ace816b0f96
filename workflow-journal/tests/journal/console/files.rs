//! Journals that are old, read-only or damaged.

use std::fs;

use rusqlite::Connection;
use workflow_runtime::Options;

use super::client::serve;
use super::list::Job;
use crate::cli::text;
use crate::support::{fixture, place, script};

#[test]
fn format_1_is_shown_as_it_is_and_only_an_action_upgrades_it() {
    let (_directory, path) = fixture("format-1.db");
    let (before, console) = (fs::read(&path).unwrap(), serve(&path, &[]));
    let format = || {
        Connection::open(&path)
            .unwrap()
            .pragma_query_value(None, "user_version", |it| it.get::<_, u32>(0))
    };

    let list = console.page("");
    list.assert_says(&["4 all 0 ► running 2 ◷ waiting 0 ! held 1 ✕ failed"]);
    assert_eq!(console.page("?find=f").ids(), ["failed", "finished"]);
    let run = console.page("run?id=finished");
    run.assert_rows(&["succeeded pick[1]", "skipped gift", "succeeded post"]);
    run.assert_says(&["kept no times", "Value, as RON ([2,5],Some(None))"]);
    // Every link of every run, and so every kind of page.
    for id in list.ids() {
        let links = console.page(&format!("run?id={id}")).all("href=\"", "\"");
        for link in links.iter().filter(|link| !link.starts_with('#')) {
            let page = console.get(link);
            assert!(matches!(page.status, 200 | 409), "{link}: {}", page.text());
        }
    }
    for only in ["", "failed", "retried", "slowest"] {
        console.page(&format!("parts?id=failed&path=pick&only={only}"));
    }
    assert_eq!(console.page("text?id=finished&of=outcome&path=pick[1]").body, "5");
    text("timeline", &path, &["failed", "-o", path.with_extension("html").to_str().unwrap()]);
    assert!(format() == Ok(1) && fs::read(&path).unwrap() == before);

    let [rerun, cancel] = ["id=failed&do=rerun", "id=unfinished&do=cancel"]
        .map(|it| console.page(&format!("act?{it}")));
    assert_eq!((console.confirm(&rerun, "").status, format()), (303, Ok(2)));
    assert_eq!(console.confirm(&cancel, "").status, 303);
    console.page("run?id=finished").assert_rows(&["succeeded pick[1]"]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_file_in_a_read_only_folder_is_shown_also_after_it_has_changed() {
    use std::os::unix::fs::PermissionsExt;

    const NAME: &str =
        "console::files::a_file_in_a_read_only_folder_is_shown_also_after_it_has_changed";
    let Some(directory) = crate::faults::without_privileges(NAME, |_| {}) else { return };
    let (folder, path) = (directory.join("folder"), directory.join("folder/runs.db"));
    fs::create_dir(&folder).unwrap();
    let allow = |mode| fs::set_permissions(&folder, fs::Permissions::from_mode(mode)).unwrap();
    let add = async |id| {
        allow(0o755);
        let journal = workflow_runtime::Journal::open(&path).unwrap();
        Job::run_durable(&journal, id, Options::new(), &script([])).await.into_result().unwrap();
        drop(journal);
        allow(0o555);
    };
    add("first").await;
    let console = super::client::serve_with(&directory.join("workflow-journal"), &path, &[]);
    console.page("run?id=first").assert_rows(&["succeeded work"]);
    let refusal = console.confirm(&console.page("act?id=first&do=remove"), "");
    assert_eq!(refusal.assert_says(&["cannot use the journal"]).status, 503);
    add("second").await;
    assert_eq!(console.page("").ids(), ["second", "first"]);
    allow(0o755);
}

#[tokio::test]
async fn a_damaged_run_hides_no_other_and_can_be_removed() {
    let long = "long".repeat(200);
    for (id, sql) in [
        ("row", "UPDATE stored_runs SET crashes = 9 WHERE run = 1"),
        (&long, "UPDATE stored_runs SET crashes = 9 WHERE run = 1"),
        ("graph", "DELETE FROM stored_graphs WHERE run = 1"),
    ] {
        let (place, s) = (place(), script([]));
        let job = |id| Job::run_durable(&place.journal, id, Options::new(), &s);
        job(id).await.into_result().unwrap();
        job("sound").await.into_result().unwrap();
        Connection::open(&place.path).unwrap().execute(sql, []).unwrap();

        let console = serve(&place.path, &[]);
        console.page("workflow?name=Job");
        let list = console.page("");
        assert_eq!(list.text().contains("! damaged"), id != "graph");
        let link = list.all("<td class=\"id\"><a href=\"", "\"").remove(1);
        let read_only = serve(&place.path, &["--read-only"]).get(&link);
        assert!(!read_only.assert_says(&["is damaged"]).text().contains("Remove"));

        let removal = console.get(&link).all("href=\"", "\"").pop().unwrap();
        let preview = console.page(&removal);
        preview.assert_says(&["The run cannot be read", "is damaged"]);
        assert_eq!(console.confirm(&preview, "").status, 303);
        assert_eq!(console.page("").ids(), ["sound"]);
        job(id).await.into_result().unwrap();
        assert!(matches!(console.confirm(&preview, "").status, 404 | 409));
        assert_eq!(console.page("").ids().len(), 2);
    }
}
