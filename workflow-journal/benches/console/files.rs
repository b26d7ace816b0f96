//! The journals to measure. Each is made once.

use std::fs;
use std::io::Error;
use std::path::{Path, PathBuf};

use futures::{StreamExt, stream};
use rusqlite::{Connection, params};
use workflow_runtime::{Journal, Options, workflow};

const NODES: usize = 2_000;
const ITEMS: u32 = 1_000_000;

workflow! {
    #[distributed]
    pub workflow Order(number: u32) -> Result<u32, Error> {
        node book(number: u32) -> Result<u32, Error> {
            if number % 100 == 7 { Err(Error::other("the card was declined")) } else { Ok(number) }
        }
        edge number -> book -> return;
    }

    #[distributed]
    pub workflow Batch(count: u32, failing: u32) -> Result<(), Error> {
        node numbers(count: u32) -> std::ops::Range<u32> { 0..count }
        #[each(number, limit = 4096, finish_all)]
        node work(number: u32, failing: u32) -> Result<u32, Error> {
            if number % 1_000 < failing { Err(Error::other("a bad row")) } else { Ok(number) }
        }
        edge count -> numbers -> work.number;
        edge failing -> work;
    }
}

pub fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_time().build().expect("a runtime")
}

pub fn folder() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("console");
    fs::create_dir_all(&folder).expect("a folder");
    folder
}

/// Makes the file unless it is there, and has the tables that this build would give it.
fn kept(name: &str, make: impl FnOnce(&Path)) -> PathBuf {
    let scratch = tempfile::tempdir_in(folder()).expect("a folder");
    let (path, new) = (folder().join(format!("{name}.db")), scratch.path().join("new.db"));
    drop(Journal::open(&new).expect("a journal"));
    let tables = |path: &Path| {
        let sql = "SELECT group_concat(sql) FROM sqlite_schema";
        Connection::open(path)
            .and_then(|it| it.query_row(sql, [], |row| row.get::<_, String>(0)))
            .ok()
    };
    if !path.exists() || tables(&path) != tables(&new) {
        eprintln!("making {}", path.display());
        make(&new);
        // The log of the old file would be taken for that of the new one.
        let _ = ["db-wal", "db-shm"].map(|it| fs::remove_file(path.with_extension(it)));
        fs::rename(&new, &path).expect("a move");
    }
    path
}

/// Of each hundred, one has failed and one waits for a worker.
pub fn runs(count: u32) -> PathBuf {
    kept(&format!("runs-{count}"), |path| {
        let journal = &Journal::open(path).expect("a journal");
        let order = async |number| {
            let id = format!("order-{number}");
            if number % 100 == 8 {
                drop(journal.start::<Order>(&id, Options::new(), (number,)).await.expect("a run"));
            } else {
                let result =
                    Order::run_durable(journal, &id, Options::new(), number).await.into_result();
                assert_eq!(result.is_err(), number % 100 == 7);
            }
        };
        runtime().block_on(stream::iter(0..count).for_each_concurrent(4_000, order));
    })
}

pub fn items() -> PathBuf {
    kept("items", |path| {
        let journal = Journal::open(path).expect("a journal");
        for (id, failing) in [("succeeded", 0), ("failed", 1)] {
            let run = Batch::run_durable(&journal, id, Options::new(), ITEMS, failing);
            assert_eq!(runtime().block_on(run).into_result().is_ok(), failing == 0);
        }
    })
}

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// Forty of fifty nodes, each of which has two edges from the layer before.
    Layers,
    Chain,
    /// One node feeds all but the last, which gathers them.
    Fan,
}

/// Compiling such a workflow would take minutes. So a small run is given its graph and its outcomes.
pub fn graph(shape: Shape) -> PathBuf {
    let mut random = fastrand::Rng::with_seed(5);
    let mut sources = |node: usize| match shape {
        Shape::Layers if node >= 50 => {
            [(); 2].map(|()| node / 50 * 50 - random.usize(1..=50)).into()
        }
        Shape::Chain if node > 0 => vec![node - 1],
        Shape::Fan if node == NODES - 1 => Vec::from_iter(1..node),
        Shape::Fan if node > 0 => vec![0],
        _ => Vec::new(),
    };
    let nodes = String::from_iter((0..NODES).map(|node| {
        let edges =
            String::from_iter(sources(node).iter().map(|from| format!(r#"("n{from}","","p"),"#)));
        format!(r#"(name:"n{node}",edges:[{edges}],each:None,is_finally:false),"#)
    }));
    let graph = format!(r#"{{"":(workflow:"Order",version:1,nodes:[{nodes}],output:None)}}"#);
    kept(&format!("graph-{shape:?}"), |path| {
        let journal = Journal::open(path).expect("a journal");
        let _ = runtime().block_on(Order::run_durable(&journal, "large", Options::new(), 0));
        let file = Connection::open(path).expect("the file");
        let sql = "UPDATE stored_graphs SET graph = ?, checksum = ?";
        file.execute(sql, params![graph, graph_checksum(&graph)]).expect("a graph");
        let sql = "WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers LIMIT ?)
                   INSERT INTO stored_outcomes (run, checksum, scope, node, label, item, outcome, began_at,
                                                tried_at, ended_at, attempts, encoding, value)
                   SELECT run, 0, '', 'n' || n, '', -1, outcome, ended_at + n * 100, ended_at + n * 100,
                          ended_at + n * 100 + 90, 1, encoding, n
                   FROM numbers, stored_outcomes";
        file.execute(sql, [NODES as u32]).expect("outcomes");
    })
}

/// As the journal makes it for the graph of its first run.
fn graph_checksum(graph: &str) -> u32 {
    let (length, run) = ((graph.len() as u64).to_le_bytes(), 1_u64.to_le_bytes());
    crc32fast::hash(&[b"stored_graphs", &[3][..], &length, graph.as_bytes(), &[1], &run].concat())
}
