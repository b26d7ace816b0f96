use workflow_runtime::{Emitter, Items, workflow};

struct Row;

workflow! {
    workflow StageTakesAnotherType() {
        node read(#[emit] _lines: Emitter<String>) {}
        #[each(_line)]
        node parse(_line: u32) {}
        edge read ~> parse;
    }
    workflow StageBorrowsAnotherType() {
        node read(#[emit] _lines: Emitter<String>) {}
        #[each(_line)]
        node parse(_line: &[u32]) {}
        edge read ~> parse;
    }
    workflow SinkTakesAnotherType() {
        node read(#[emit] _lines: Emitter<String>) {}
        node all(_lines: Items<u32>) {}
        edge read ~> all;
    }
    workflow TwoEdgesWithoutClone() {
        node read(#[emit] _rows: Emitter<Row>) {}
        node left(_rows: Items<Row>) {}
        node right(_rows: Items<Row>) {}
        edge read ~> [left, right];
    }
    workflow FailedItemWithoutClone() -> Result<(), String> {
        node read(#[emit] _rows: Emitter<Row>) {}
        #[each(_row)]
        node check(_row: Row) {}
        node rejects(_rejects: Items<(Row, String)>) {}
        edge read ~> check;
        edge check.failed ~> rejects;
    }
    #[durable]
    workflow CursorThatIsNotSerde() {
        node read(#[emit] _lines: Emitter<String, Row>) {}
        #[each(_line)]
        node parse(_line: String) {}
        edge read ~> parse;
    }
}

fn main() {}
