//! Tooltips.

use crate::{assert_none, open_at_cursor, pointing};

#[test]
fn a_hover_is_short_and_shows_what_the_user_wrote() {
    let total = "fn total(base: u32, bonus: u32, title: String) -> Result<u32, Error>";
    let cases = [
        ("workflow $0Quote", "Prices an order."),
        ("$0Quote::run", "Prices an order."),
        (
            "Quote::$0run",
            "fn run(shop: &App, order: &Order, extra: u32) -> Result<Option<u32>, Error>",
        ),
        ("Purchase::$0run_durable_with", "-> workflow_runtime::Report<bool, String>"),
        ("Purchase::$0stand_ins", "StandIns<'closures, Purchase>"),
        ("Purchase::$0SIGNALS", "The signals of this workflow"),
        ("workflow $0Mirror", "Backend: Store"),
        ("node $0total", total),
        ("edge $0total ->", total),
        ("edge $0total ->", "Adds it all up."),
        ("($0base: u32", "base: u32"),
        ("total.$0title", "title: String"),
        ("edge $0order.product", "order: &Order"),
        ("order.$0product", "product: String"),
        ("#[when($0shop", "shop: &App"),
        ("order: &$0Order", "struct Order"),
        ("Billing($0invoice)", "invoice: u64"),
        ("mut $0numbers", "mut numbers: Items<u32>"),
        ("node $0download", "remote: &'life Backend"),
        ("node $0charge", "amount: u32"),
        ("#[undo($0charge)]", "amount: u32"),
        ("edge $0approval", "The manager's answer."),
        ("SIGNALS.$0approval", "The manager's answer."),
        ("nodes().$0download", "remote: &'life Backend"),
        ("let $0bought", "Result<bool, RunError<String>>"),
    ];
    assert_none(cases.into_iter().filter_map(|(around, expected)| {
        let (mut editor, cursor) = open_at_cursor(&pointing(around));
        // The server makes this line up for anything generic, in plain Rust too.
        let hover = editor.hover(cursor);
        let hover =
            String::from_iter(hover.lines().filter(|line| !line.starts_with("Implements notable")));
        let is_right = hover.contains(expected) && hover.len() < 1000 && !hover.contains("__");
        (!is_right).then(|| format!("on `{around}`: {hover}"))
    }));
}
