use crate::support::Sandbox;

/// Returns the statuses of the three checks, and the decision.
fn moderate(arguments: &[&str]) -> (String, String) {
    let sandbox = Sandbox::new();
    sandbox.write("photo.gif", gif(200)).write("pixel.gif", gif(1));
    let ended = sandbox.run("moderation", arguments);
    let (checks, decision) = ended.output().trim_end().rsplit_once('\n').unwrap();
    let statuses: Vec<_> =
        checks.lines().filter_map(|line| line.split_whitespace().nth(1)).collect();
    (statuses.join(" "), decision.to_owned())
}

fn gif(side: u8) -> Vec<u8> {
    [b"GIF89a".as_slice(), &[side, 0, side, 0, 0, 0, 0], b";"].concat()
}

#[test]
fn a_failed_lookup_holds_the_post_for_review() {
    let (statuses, decision) = moderate(&[]);
    assert_eq!(statuses, "Succeeded Skipped Failed");
    assert_eq!(decision, "held for review: no record of \"newcomer\"");
}

#[test]
fn reputation_decides_a_harmless_post() {
    let (statuses, decision) = moderate(&["Look!", "--author=regular", "--image=photo.gif"]);
    assert_eq!((&*statuses, &*decision), ("Succeeded Succeeded Succeeded", "published"));
    assert_eq!(moderate(&["--author=spammer"]).1, "held for review: a reputation of -40");
}

#[test]
fn unsafe_text_skips_the_image_check() {
    let (statuses, decision) = moderate(&["JACKPOT!", "--author=regular", "--image=missing.gif"]);
    assert_eq!(statuses, "Succeeded Skipped Succeeded");
    assert_eq!(decision, "rejected: the word \"jackpot\"");
}

#[test]
fn an_unsafe_image_rejects_the_post() {
    assert_eq!(moderate(&["--image=pixel.gif"]).1, "rejected: a tracking pixel");
}

#[test]
fn missing_and_unreadable_files_are_errors() {
    let sandbox = Sandbox::new();
    sandbox.write("text.gif", "this is no image").write("bad.csv", "name,score\nsomeone,high\n");
    let run = |argument| sandbox.run("moderation", &[argument]);
    run("--image=missing.gif").assert_error(&["missing.gif", "No such file"]);
    run("--image=text.gif").assert_error(&["cannot read text.gif"]);
    run("--members=missing.csv").assert_error(&["missing.csv", "No such file"]);
    run("--members=bad.csv").assert_error(&["bad.csv", "line: 2"]);
}
