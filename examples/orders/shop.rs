//! Stands for a warehouse, a bank, a carrier and a mail service.
//!
//! Like real ones, they outlive this process, and act once for each idempotency key. They share one
//! table, the *books*, and print each entry that they make.

use crate::order::{Order, Parcel, Problem};
use anyhow::Context;
use rusqlite::{Connection, OptionalExtension, TransactionBehavior::Immediate};
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// How many of each product the warehouse begins with.
const STOCK: u32 = 100;

const SCHEMA: &str = "CREATE TABLE IF NOT EXISTS books (
    key      TEXT NOT NULL,
    action   TEXT NOT NULL,
    order_id TEXT NOT NULL,
    amount   INTEGER,
    subject  TEXT NOT NULL,
    UNIQUE (key, action)
)";

/// How an entry reads, such as `charged 800 cents`.
const LINE: &str = "action || ' ' || coalesce(amount || ' ', '') || subject";

// The defaults are short enough to watch. An order that waits for days costs no more.
#[derive(clap::Args)]
pub struct Terms {
    /// When the manager is reminded of a large order
    #[arg(long, default_value = "20s", value_name = "TIME", value_parser = humantime::parse_duration)]
    pub remind_after: Duration,
    /// How long the manager has to answer
    #[arg(long, default_value = "3d", value_name = "TIME", value_parser = humantime::parse_duration)]
    pub approve_within: Duration,
    /// How long a paid order can still be cancelled
    #[arg(long, default_value = "10s", value_name = "TIME", value_parser = humantime::parse_duration)]
    pub ship_after: Duration,
}

pub struct Shop {
    pub terms: Terms,
    books: Arc<Mutex<Connection>>,
}

impl Shop {
    pub fn open(path: &Path, terms: Terms) -> anyhow::Result<Self> {
        let books = Connection::open(path)
            .and_then(|books| books.execute_batch(SCHEMA).map(|()| books))
            .with_context(|| format!("cannot open {}", path.display()))?;
        Ok(Self { terms, books: Arc::new(Mutex::new(books)) })
    }

    pub async fn reserve(&self, order: &Order, key: &str) -> Result<(), Problem> {
        let (product, quantity) = (order.product.name(), order.quantity.get().into());
        let entry = Entry::new(key, "reserved", order, Some(quantity), product);
        self.transact(move |books| {
            let sql = "SELECT coalesce(sum(iif(action = 'reserved', amount, -amount)), 0)
                       FROM books WHERE subject = ? AND key != ?";
            let taken: u32 = books.query_row(sql, (product, &entry.key), |row| row.get(0))?;
            match STOCK.saturating_sub(taken) {
                left if left < quantity => Err(Problem::OutOfStock(left)),
                _ => entry.add_to(books),
            }
        })
        .await
    }

    /// Takes back the reservation that was made with `key`.
    pub async fn release(&self, key: &str) -> Result<(), Problem> {
        self.reverse(key, "released").await
    }

    /// The bank declines the card `declined`.
    pub async fn charge(&self, order: &Order, key: &str) -> Result<(), Problem> {
        if order.card == "declined" {
            return Err(Problem::Declined);
        }
        self.add(Entry::new(key, "charged", order, Some(order.cents()), "cents")).await
    }

    /// Takes back the charge that was made with `key`, if there is one.
    pub async fn refund(&self, key: &str) -> Result<(), Problem> {
        self.reverse(key, "refunded").await
    }

    /// The carrier cannot find the address `nowhere`.
    pub async fn ship(&self, order: &Order, key: &str) -> Result<Parcel, Problem> {
        if order.address == "nowhere" {
            return Err(Problem::NoSuchAddress);
        }
        let tracking = format!("parcel-{}", order.id);
        self.add(Entry::new(key, "shipped", order, None, &tracking)).await?;
        Ok(Parcel { tracking })
    }

    pub async fn email(
        &self,
        order: &Order,
        to: &str,
        text: &str,
        key: &str,
    ) -> Result<(), Problem> {
        self.add(Entry::new(key, "emailed", order, None, &format!("the {to}: {text}"))).await
    }

    /// All that has been done for an order, from the first entry to the last.
    pub async fn history(&self, id: String) -> Result<Vec<String>, Problem> {
        self.transact(move |books| {
            let sql = format!("SELECT {LINE} FROM books WHERE order_id = ? ORDER BY rowid");
            Ok(books.prepare(&sql)?.query_map([id], |row| row.get(0))?.collect::<Result<_, _>>()?)
        })
        .await
    }

    async fn add(&self, entry: Entry) -> Result<(), Problem> {
        self.transact(move |books| entry.add_to(books)).await
    }

    async fn reverse(&self, key: &str, action: &'static str) -> Result<(), Problem> {
        let copy = "SELECT key, ?, order_id, amount, subject FROM books WHERE key = ?";
        let key = key.to_owned();
        self.transact(move |books| insert(books, copy, (action, key))).await
    }

    async fn transact<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let books = Arc::clone(&self.books);
        let done = tokio::task::spawn_blocking(move || {
            let mut books = books.lock().expect("no transaction panics");
            let transaction = books.transaction_with_behavior(Immediate)?;
            let value = work(&transaction)?;
            transaction.commit()?;
            Ok(value)
        });
        done.await.map_err(|error| Problem::Unavailable(error.to_string()))?
    }
}

struct Entry {
    key: String,
    action: &'static str,
    order_id: String,
    amount: Option<u32>,
    subject: String,
}

impl Entry {
    fn new(
        key: &str,
        action: &'static str,
        order: &Order,
        amount: Option<u32>,
        subject: &str,
    ) -> Self {
        Self {
            key: key.into(),
            action,
            order_id: order.id.clone(),
            amount,
            subject: subject.into(),
        }
    }

    fn add_to(self, books: &Connection) -> Result<(), Problem> {
        let Self { key, action, order_id, amount, subject } = self;
        insert(books, "VALUES (?, ?, ?, ?, ?)", (key, action, order_id, amount, subject))
    }
}

/// Adds the entry that the SQL `row` gives, unless the books have it.
fn insert(books: &Connection, row: &str, values: impl rusqlite::Params) -> Result<(), Problem> {
    let sql = format!("INSERT OR IGNORE INTO books {row} RETURNING order_id || ': ' || {LINE}");
    if let Some(line) = books.query_row(&sql, values, |row| row.get::<_, String>(0)).optional()? {
        // A closed terminal should not fail an order.
        let _ = writeln!(io::stdout(), "{line}");
    }
    Ok(())
}

impl From<rusqlite::Error> for Problem {
    fn from(error: rusqlite::Error) -> Self {
        Self::Unavailable(error.to_string())
    }
}
