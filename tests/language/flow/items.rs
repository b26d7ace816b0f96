use workflow_runtime::{Options, RunError, workflow};

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn finish_all_runs_every_item_and_fails_with_the_first_by_position() {
    workflow! {
        workflow Check(#[context] log: &Log, times: Vec<u64>) -> Result<Vec<u64>, Error> {
            #[each(ms, limit = 3, finish_all)]
            node check(log: &Log, ms: u64) -> Outcome<u64> {
                log.work(ms, ms).await;
                if ms % 2 == 1 { fail("odd") } else { Ok(ms) }
            }
            edge times -> check -> return;
        }
    }
    let log = Log::new();
    let result = Check::run_with(Options::new(), &log, vec![40, 21, 11, 2]).await.into_result();
    assert_eq!(log.text(), "11 0..11, 2 11..13, 21 0..21, 40 0..40");
    assert!(matches!(result, Err(RunError::Failed(failure)) if failure.item() == Some("1")));
    assert_eq!(Check::run(&log, vec![4, 2]).await, Ok(vec![4, 2]));
}

#[tokio::test]
async fn batch_runs_the_node_once_for_up_to_so_many_owned_or_borrowed_items() {
    workflow! {
        workflow Store(#[context] size: usize, rows: Vec<u8>) -> Vec<String> {
            #[each(rows, batch = size)]
            node write(rows: Vec<u8>) -> String { format!("{rows:?}") }
            #[each(lines, batch = 2)]
            node join(lines: Vec<&str>) -> String { lines.concat() }
            edge rows -> write -> join -> return;
        }
    }
    assert_eq!(Store::run(2, vec![1, 2, 3, 4, 5]).await, ["[1, 2][3, 4]", "[5]"]);
    assert_eq!(Store::run(0, vec![1, 2]).await, ["[1][2]"]);
    assert!(Store::run(2, vec![]).await.is_empty());
}
