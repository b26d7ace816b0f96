//! The bodies of the parts, which follow a script and note what they see in one call.

use std::cell::{Cell, RefCell};

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use workflow_runtime::{Emitter, Items};

use crate::script::Script;

/// A name, or a dead letter with the name inside.
pub trait Item {
    fn name(&self) -> &str;
}

impl Item for String {
    fn name(&self) -> &str {
        self
    }
}

impl<T: Item> Item for (T, String) {
    fn name(&self) -> &str {
        assert_eq!(self.1, self.0.name(), "a dead letter has the error of another item");
        &self.1
    }
}

/// An emitter, with a cursor or without.
pub trait Port {
    fn send(&self, item: String) -> LocalBoxFuture<'_, ()>;
}

impl<C> Port for Emitter<String, C> {
    fn send(&self, item: String) -> LocalBoxFuture<'_, ()> {
        Emitter::send(self, item).boxed_local()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Seen {
    /// In the order of their first attempts.
    pub arrived: Vec<String>,
    /// Those whose last attempt has returned.
    pub finished: Vec<String>,
    pub saw_end: bool,
}

pub struct Lab {
    pub script: Script,
    /// By part. What the source has sent counts as arrived there.
    pub seen: RefCell<Vec<Seen>>,
    /// Where the first attempt of the source began.
    pub began_at: Cell<Option<u32>>,
    /// By part.
    running: Vec<Cell<usize>>,
    stumbled_at: Cell<Option<u32>>,
    checkpoint: Cell<Option<u32>>,
}

impl Lab {
    pub fn new(script: Script) -> Self {
        let parts = script.shape.parts.len();
        let (seen, running) = (vec![Seen::default(); parts].into(), vec![Cell::new(0); parts]);
        let [began_at, stumbled_at, checkpoint] = Default::default();
        Self { script, seen, began_at, running, stumbled_at, checkpoint }
    }

    pub fn limit(&self, part: usize) -> usize {
        self.script.limit(part)
    }

    pub fn batch(&self, part: usize) -> usize {
        self.script.batch(part)
    }

    pub async fn source(
        &self,
        cursor: Option<u32>,
        checkpoint: impl Fn(u32),
        ports: &[&dyn Port],
    ) -> Result<(), String> {
        if self.began_at.get().is_none() {
            self.began_at.set(Some(cursor.unwrap_or(0)));
            self.checkpoint.set(cursor);
        }
        assert_eq!(cursor, self.checkpoint.get(), "a retry begins at the last checkpoint");
        let (script, mut has_advanced) = (&self.script, self.stumbled_at.get().is_none());
        for number in cursor.unwrap_or(0)..script.length() {
            let item = number.to_string();
            self.work(0, &item).await;
            // A source has one retry, and gets it back with each checkpoint.
            let may_stumble = has_advanced && self.stumbled_at.get() < Some(number);
            if script.shape.has_cursor && may_stumble && script.stumbles(0, &item) {
                self.stumbled_at.set(Some(number));
                return Err(item);
            }
            if script.fails(0, &item) {
                return Err(item);
            }
            ports[script.port_of(number)].send(item.clone()).await;
            self.seen.borrow_mut()[0].arrived.push(item);
            if script.shape.has_cursor && script.draw(("checkpoint", number), 2) == 0 {
                checkpoint(number + 1);
                self.checkpoint.set(Some(number + 1));
                has_advanced = true;
            }
        }
        self.seen.borrow_mut()[0].saw_end = true;
        Ok(())
    }

    pub async fn stage(
        &self,
        part: usize,
        items: &[impl Item],
        attempt: u32,
        ports: &[&dyn Port],
    ) -> Result<String, String> {
        let (script, running) = (&self.script, &self.running[part]);
        assert!((1..=script.batch(part)).contains(&items.len()), "a batch of {}", items.len());
        let names = Vec::from_iter(items.iter().map(|item| item.name().to_owned()));
        if attempt == 1 {
            self.seen.borrow_mut()[part].arrived.extend(names.clone());
            assert!(running.replace(running.get() + 1) < script.limit(part), "over the limit");
        }
        for name in &names {
            self.send_pieces(part, name, ports).await;
        }
        self.work(part, &names[0]).await;
        let failed = names.iter().find(|name| script.fails(part, name));
        if attempt == 1 && (failed.is_some() || script.stumbles(part, &names[0])) {
            return Err("try again".to_owned());
        }
        running.set(running.get() - 1);
        self.seen.borrow_mut()[part].finished.extend(names.clone());
        failed.map_or_else(|| Ok(format!("{}+", names[0])), |name| Err(name.clone()))
    }

    pub async fn sink(
        &self,
        part: usize,
        mut items: Items<impl Item>,
        ports: &[&dyn Port],
    ) -> Result<(), String> {
        for _ in 0..self.script.appetite(part).unwrap_or(usize::MAX) {
            let Some(name) = items.next().await.map(|item| item.name().to_owned()) else {
                self.seen.borrow_mut()[part].saw_end = true;
                break;
            };
            self.seen.borrow_mut()[part].arrived.push(name.clone());
            self.work(part, &name).await;
            if self.script.fails(part, &name) {
                return Err(name);
            }
            self.send_pieces(part, &name, ports).await;
            self.seen.borrow_mut()[part].finished.push(name);
        }
        Ok(())
    }

    async fn send_pieces(&self, part: usize, item: &str, ports: &[&dyn Port]) {
        for port in ports {
            for piece in self.script.pieces(part, item) {
                port.send(piece).await;
            }
        }
    }

    async fn work(&self, part: usize, item: &str) {
        let delay = self.script.delay(part, item);
        if !delay.is_zero() {
            tokio::time::sleep(delay).await;
        }
    }
}
