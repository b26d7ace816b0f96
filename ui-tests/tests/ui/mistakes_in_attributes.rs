use workflow_runtime::{Attempt, Throttle, workflow};

workflow! {
    workflow RepeatWithoutAnEnd() {
        #[repeat(every = 1s)]
        node poll() {}
    }
    workflow ExhaustedWithoutAnErrorType() {
        #[repeat(until = |done| *done, max = 3)]
        node poll() -> bool { true }
    }
    workflow WithdrawnByItsSuccessor() {
        #[withdraw_on(upload)]
        node remind() {}
        node upload() {}
        edge remind => upload;
    }
    workflow ThrottleOnANestedNode(#[context] model: &Throttle) {
        #[throttle(model)]
        node part() = workflow RepeatWithoutAnEnd;
    }
    workflow KeyWithBatch(rows: Vec<u8>) {
        #[each(rows, batch = 2, key = |row| *row)]
        node write(rows: Vec<u8>) {}
        edge rows -> write;
    }
    workflow EdgeIntoAnAttempt(count: u8) {
        node work(#[attempt] _at: Attempt) {}
        edge count -> work._at;
    }
    workflow FromStartOnANode() -> Result<(), std::io::Error> {
        #[timeout(1s, from_start)]
        node work() {}
    }
    workflow AttributeLikeNoOther() {
        #[cache]
        node work() {}
    }
    workflow EachOfAPatternWithoutAName(pairs: Vec<(u8, u8)>) {
        #[each(pair)]
        node add((_a, _b): (u8, u8)) {}
        edge pairs -> add;
    }
}

fn main() {}
