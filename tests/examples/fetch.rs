use crate::support::Sandbox;

/// Returns the millisecond of each request that the server saw, and the forecast.
fn fetch(answers: &[&str]) -> (Vec<u64>, String) {
    let ended = Sandbox::new().run("fetch", answers);
    let (log, forecast) = ended.output().split_once("forecast: ").unwrap();
    let times = log.lines().map(|line| line.split_whitespace().next().unwrap().parse().unwrap());
    (times.collect(), forecast.trim_end().to_owned())
}

#[test]
fn three_retries_outlast_a_429_a_503_and_a_stall() {
    let (requests, forecast) = fetch(&[]);
    assert_eq!((requests.len(), &*forecast), (4, "sunny, 21 °C"));
    assert!(requests[1] - requests[0] >= 1000, "Retry-After was ignored: {requests:?}");
}

#[test]
fn the_cache_stands_in_when_every_attempt_fails() {
    let (requests, forecast) = fetch(&["503"]);
    assert_eq!(requests.len(), 4);
    assert_eq!(
        forecast,
        "rain, 12 °C (from the cache: the server answered 503 Service Unavailable)"
    );
}

#[test]
fn a_last_attempt_that_stalls_is_reported_as_a_timeout() {
    let (_, forecast) = fetch(&["503", "503", "503", "stall"]);
    assert!(forecast.starts_with("rain") && forecast.contains("timed out"), "{forecast}");
}

#[test]
fn a_lasting_error_is_not_retried() {
    let (requests, forecast) = fetch(&["404", "200"]);
    assert_eq!(requests.len(), 1);
    assert!(forecast.contains("404 Not Found"), "{forecast}");
}
