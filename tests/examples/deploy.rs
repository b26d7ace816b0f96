use rustix::process::Signal;

use crate::support::{Sandbox, eventually};
use std::fs::File;
use std::io::Read;
use std::process::Command;
use std::thread::{self, JoinHandle};

/// A pipeline that logs each step to `steps`, and then does what `cases` say.
fn pipeline(cases: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let script = format!(r#"cd "$(dirname "$0")"; echo "$1" >>steps; case $1 in {cases} esac"#);
    sandbox.write("pipeline.sh", script);
    sandbox
}

/// Both test steps start a child of their own, which holds the pipe `alive` open for two minutes.
const SLOW_TESTS: &str = r#"*-tests) (exec 3>alive; touch "$1.running"; sleep 120); : ;;"#;

/// Returns a thread that ends when the last process that holds `alive` does.
fn watch_slow_tests(sandbox: &Sandbox) -> JoinHandle<()> {
    let pipe = sandbox.path("alive");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    thread::spawn(|| _ = File::open(pipe).unwrap().read_to_end(&mut Vec::new()).unwrap())
}

#[track_caller]
fn assert_torn_down_without_release(sandbox: &Sandbox) {
    let steps = sandbox.read("steps");
    assert!(steps.ends_with("tear-down\n") && !steps.contains("release"), "{steps}");
}

#[test]
fn runs_bare() {
    let ended = Sandbox::new().run("deploy", &[]);
    assert!(ended.output().contains("[release] checksum and size: "), "{ended:#?}");
    assert!(ended.output().ends_with("[tear-down] done\ndeployed\n"), "{ended:#?}");
}

#[test]
fn the_checks_run_side_by_side_between_build_and_release() {
    let sandbox = pipeline(
        r#"build) echo binary >"$2" ;;
           *-tests | scan) cat "$2" >>met; until [ $(wc -l <met) = 3 ]; do sleep 0.01; done ;;
           release) printf '\033[2Jshipped %s' "$(cat "$2")" ;;"#,
    );
    let ended = sandbox.run("deploy", &["pipeline.sh"]);
    assert!(ended.output().contains("[release] \\u{1b}[2Jshipped binary\n"), "{ended:#?}");
    assert_eq!(sandbox.read("met"), "binary\n".repeat(3));
    assert!(sandbox.read("steps").ends_with("release\ntear-down\n"));
}

#[test]
fn a_failure_kills_the_other_steps_and_their_children_and_tears_down() {
    let sandbox = pipeline(&format!(
        "{SLOW_TESTS}
         scan) until [ -e unit-tests.running -a -e integration-tests.running ]; do sleep 0.01; done
               echo 'a leaked key'; exit 3 ;;"
    ));
    let slow_tests = watch_slow_tests(&sandbox);
    let ended = sandbox.run("deploy", &["pipeline.sh"]);
    ended.assert_error(&["scan", "exit status: 3"]);
    for line in ["[scan] a leaked key", "[unit-tests] killed", "[integration-tests] killed"] {
        assert!(ended.stdout.contains(line), "{ended:#?}");
    }
    eventually("the tests' children are dead", || slow_tests.is_finished());
    assert_torn_down_without_release(&sandbox);
}

#[test]
fn ctrl_c_and_sigterm_kill_the_steps_and_their_children_and_tear_down() {
    for signal in [Signal::INT, Signal::TERM] {
        let sandbox = pipeline(SLOW_TESTS);
        let slow_tests = watch_slow_tests(&sandbox);
        let running = sandbox.start("deploy", &["pipeline.sh"]);
        for marker in ["unit-tests.running", "integration-tests.running"] {
            eventually("the tests run", || sandbox.path(marker).exists());
        }
        running.signal(signal);
        running.wait().assert_error(&["cancelled"]);
        eventually("the tests' children are dead", || slow_tests.is_finished());
        assert_torn_down_without_release(&sandbox);
    }
}

#[test]
fn a_failed_tear_down_does_not_mask_the_first_failure() {
    let sandbox = pipeline("build) exit 3 ;; tear-down) exit 4 ;;");
    sandbox.run("deploy", &["pipeline.sh"]).assert_error(&["build", "exit status: 3"]);
    assert_torn_down_without_release(&sandbox);
}

#[test]
fn a_missing_script_is_an_error() {
    Sandbox::new().run("deploy", &["missing.sh"]).assert_error(&["missing.sh", "No such file"]);
}
