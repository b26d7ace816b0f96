use workflow_runtime::{Emitter, Items, workflow};

workflow! {
    workflow NothingTakesTheItems() {
        node read(#[emit] _lines: Emitter<u8>) {}
    }
    workflow NoEmitPort() {
        node read() -> Vec<u8> { Vec::new() }
        #[each(_line)]
        node parse(_line: u8) {}
        edge read ~> parse;
    }
    workflow NeitherStageNorSink() {
        node read(#[emit] _lines: Emitter<u8>) {}
        node parse(_line: u8) {}
        edge read ~> parse;
    }
    workflow WrongArrow() {
        node read(#[emit] _lines: Emitter<u8>) {}
        #[each(_line)]
        node parse(_line: u8) {}
        edge read._lines -> parse;
    }
    workflow WhichPort() {
        node read(#[emit] _good: Emitter<u8>, #[emit] _bad: Emitter<u8>) {}
        node all(_lines: Items<u8>) {}
        edge read ~> all;
    }
    workflow TwoStreamsIntoOnePart() {
        node left(#[emit] _lines: Emitter<u8>) {}
        node right(#[emit] _lines: Emitter<u8>) {}
        node all(_lines: Items<u8>) {}
        edge [left, right] ~> all;
    }
    workflow CycleOfStages() {
        #[each(n)]
        node ping(n: u8) -> u8 { n }
        #[each(n)]
        node pong(n: u8) -> u8 { n }
        edge ping ~> pong ~> ping;
    }
    workflow PathBetweenParts() {
        node read(#[emit] _lines: Emitter<u8>) {}
        node header() {}
        node all(_lines: Items<u8>) {}
        edge read ~> all;
        edge read => header => all;
    }
    workflow ConditionOnAStage() {
        node read(#[emit] _lines: Emitter<u8>) {}
        #[each(_line)] #[when(true)]
        node parse(_line: u8) {}
        edge read ~> parse;
    }
    workflow RetryWithoutACursor() {
        #[retry(3)]
        node read(#[emit] _lines: Emitter<u8>) {}
        node all(_lines: Items<u8>) {}
        edge read ~> all;
    }
    workflow StageThatKeepsGoing() {
        node read(#[emit] _lines: Emitter<u8>) {}
        #[each(_line, keep_going)]
        node parse(_line: u8) {}
        edge read ~> parse;
    }
    workflow CursorOnAStage() {
        node read(#[emit] _lines: Emitter<u8>) {}
        #[each(_line)]
        node parse(_line: u8, #[emit] _rows: Emitter<u8, u64>) {}
        node all(_rows: Items<u8>) {}
        edge read ~> parse;
        edge parse._rows ~> all;
    }
    workflow UndoOfAPart() {
        node read(#[emit] _lines: Emitter<u8>) {}
        node all(_lines: Items<u8>) {}
        #[undo(all)]
        node erase() {}
        edge read ~> all;
    }
    #[durable]
    workflow SinkBehindACursor() {
        node read(#[emit] _lines: Emitter<u8, u64>) {}
        node all(_lines: Items<u8>) {}
        edge read ~> all;
    }
    #[durable]
    workflow OutputsBehindACursor() -> Vec<u8> {
        node read(#[emit] _lines: Emitter<u8, u64>) {}
        #[each(line)]
        node parse(line: u8) -> u8 { line }
        edge read ~> parse -> return;
    }
    #[durable]
    workflow IdempotencyKeyWithoutAKey() {
        node read(#[emit] _lines: Emitter<u8>) {}
        #[each(_line)]
        node write(_line: u8, #[idempotency_key] _key: String) {}
        edge read ~> write;
    }
    workflow ThrottledSource(#[context] api: &workflow_runtime::Throttle) {
        #[throttle(api)]
        node read(#[emit] _lines: Emitter<u8>) {}
        node all(_lines: Items<u8>) {}
        edge read ~> all;
    }
    workflow ThrottledSink(#[context] api: &workflow_runtime::Throttle) {
        node read(#[emit] _lines: Emitter<u8>) {}
        #[throttle(api)]
        node all(_lines: Items<u8>) {}
        edge read ~> all;
    }
    workflow BatchAsASlice() {
        node read(#[emit] _lines: Emitter<u8>) {}
        #[each(_lines, batch = 2)]
        node write(_lines: &[u8]) {}
        edge read ~> write;
    }
    workflow HalfAnArrow() {
        node read(#[emit] _lines: Emitter<u8>) {}
        node all(_lines: Items<u8>) {}
        edge read ~ all;
    }
}

fn main() {}
