//! All of the language. Nearly every name is declared once, so a search for the word finds its uses.

use std::io::Error;
use std::time::Duration;

use workflow_runtime::{Emitter, Items, Journal, Options, StandIns, Throttle, workflow};

#[derive(Clone)]
pub struct Order {
    pub product: String,
    pub size: (u32, u32),
}

pub struct App {
    pub is_open: bool,
    pub patience: Duration,
    pub model: Throttle,
}

pub enum Intent {
    Billing(u64),
    Tech { device: String },
    Chat,
}

pub trait Store {
    fn fetch(&self, key: &str) -> Vec<u32>;
}

pub mod catalog {
    pub async fn look_up(product: &str) -> std::io::Result<super::Order> {
        Ok(super::Order { product: product.to_owned(), size: (1, 1) })
    }

    workflow_runtime::workflow! {
        pub workflow Shout(word: &str) -> String {
            node upper(quiet: &str) -> String { quiet.to_uppercase() }
            edge word -> upper -> return;
        }
    }
}

workflow! {
    /// Prices an order.
    #[timeout(shop.patience)]
    pub workflow Quote(#[context] shop: &App, order: &Order, extra: u32) -> Result<Option<u32>, Error> {
        node listed(wanted: &str) -> Result<Order, Error> = catalog::look_up;
        node loud(label: &str) -> String = workflow catalog::Shout;
        #[when(sides.0 > 0)]
        node area(sides @ (width, height): (u32, u32), _: u32) -> u32 { width * height }

        /// Adds it all up.
        #[when(shop.is_open && base > 0)]
        #[retry(bonus, backoff = 1s, jitter, only = |error| error.raw_os_error().is_some())]
        #[throttle(shop.model, cost = base)]
        #[timeout(shop.patience)]
        node total(base: u32, bonus: u32, title: String) -> Result<u32, Error> {
            Ok(base + bonus + format!("{title}!").len() as u32)
        }

        edge order.product -> listed.wanted;
        edge listed.product -> loud -> total.title;
        edge listed.size -> area.sides;
        #[rustfmt::skip]
        edge extra -> area.1;
        edge area -> total.base;
        edge extra -> total.bonus;
        edge total -> return;
    }

    pub workflow Answer(#[context] is_busy: bool, question: &str) -> Result<String, Error> {
        node intent(asked: &str) -> Result<Intent, Error> { Ok(Intent::Tech { device: asked.to_owned() }) }
        node billing(invoice: u64) -> String { invoice.to_string() }
        node manual(device: String) -> String { device }
        #[after(50ms)]
        node forum() -> String { String::new() }
        #[repeat(draft, until = |text| text.len() > 9, max = 5)]
        node revise(draft: String) -> String {
            let mut longer = draft;
            longer.push('!');
            longer
        }
        node chat() -> String { String::new() }
        #[withdraw_on(revise)]
        node ticker() {}

        edge question -> intent;
        edge match intent {
            Intent::Billing(invoice) if invoice > 0 && !is_busy => billing,
            Intent::Tech { device } => [manual, forum],
            _ => chat,
        }
        edge first [manual, forum] -> revise;
        edge billing | revise | chat -> return;
    }

    pub workflow Import(source: &str) -> Result<usize, String> {
        node read(whole: &str, #[emit] rows: Emitter<String>) {
            rows.send(whole.to_owned()).await;
        }
        #[each(row, limit = 8, key = |it| it.len())]
        node parse(row: String) -> Result<u32, String> { row.parse().map_err(|_| String::new()) }
        node tally(mut numbers: Items<u32>) -> usize { numbers.next().await.iter().count() }
        #[each(reject)]
        node set_aside(reject: (String, String)) { drop(reject) }

        edge source -> read;
        edge read.rows ~> parse.row ~> tally.numbers;
        edge parse.failed ~> set_aside;
        edge tally -> return;
    }

    #[testable]
    pub workflow Mirror<'life, Backend: Store, const PAGE: usize>(store: &'life Backend) -> Option<Vec<u32>>
    where
        Backend: Sync,
    {
        node download(remote: &'life Backend) -> Vec<u32> { Backend::fetch(remote, "all") }
        #[when(!entry.is_empty())]
        #[each(entry, limit = PAGE)]
        node double(entry: u32) -> u32 { entry * PAGE as u32 }

        edge store -> download.remote -> double.entry -> return;
    }

    #[distributed]
    #[testable]
    pub workflow Purchase(cents: u32) -> Result<bool, String> {
        node charge(amount: u32) -> Result<String, String> { Ok(amount.to_string()) }
        #[undo(charge)]
        node refund(#[idempotency_key(charge)] token: String) { drop(token) }
        #[finally(charge)]
        node close(#[idempotency_key(step)] receipt: String) { drop(receipt) }
        /// The manager's answer.
        signal approval: bool;
        #[withdraw_on(approval)]
        node remind() {}

        edge cents -> charge.amount => [approval, remind];
        edge approval -> return;
    }

    #[durable]
    pub workflow Archive<Disk: Store>(#[context] vault: &Disk) -> usize {
        node stock(shelf: &Disk) -> usize { shelf.fetch("all").len() }
        signal consent: ();
        edge vault -> stock.shelf -> return;
        edge consent => stock;
    }
}

workflow! {
    #[cfg_attr(true, testable)]
    pub workflow Fetch(url: String) -> usize {
        #[blocking]
        node measure(address: String) -> usize { address.len() }
        #[cfg(false)]
        node platform(path: u8) {}
        #[cfg(true)]
        node platform(#[cfg(false)] drive: u8, link: String) { drop(link) }

        edge url -> measure.address -> return;
        edge url -> [#[cfg(false)] gone, platform.link];
        #[cfg(false)]
        edge gone -> platform;
    }
}

pub async fn callers(
    app: &App,
    given: &Order,
    journal: &Journal,
    disk: &(impl Store + Sync),
) -> usize {
    let quoted = Quote::run(app, given, 1).await;
    let stand_ins = Purchase::stand_ins().charge(|paid| Ok(paid.to_string()));
    let report =
        Purchase::run_durable_with_stand_ins(stand_ins, journal, "a", Options::new(), 1).await;
    let sent = journal.send("a", Purchase::SIGNALS.approval, true).await;
    let started = journal.start::<Purchase>("b", Options::new(), (1,)).await.unwrap();
    let bought = started.report().await.into_result();
    let fetched = Mirror::<_, 4>::nodes().download(disk).await;
    let _ = Fetch::stand_ins().measure_async(async |_| 0);
    drop((quoted, report, sent, bought));
    fetched.len() + Fetch::nodes().measure(String::new())
}

pub fn fixture(others: StandIns<'_, Purchase>) -> StandIns<'_, Purchase> {
    others.remind(|| ())
}

pub async fn generic_caller<S: Store>(journal: &Journal, kept: &S) -> bool {
    let _ = journal.send("c", Archive::<S>::SIGNALS.consent, ()).await;
    Archive::run_durable(journal, "c", Options::new(), kept).await.into_result().is_ok()
}
