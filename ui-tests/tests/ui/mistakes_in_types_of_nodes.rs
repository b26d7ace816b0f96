use workflow_runtime::workflow;

struct Oops;

mod alias {
    pub type Result<T> = std::result::Result<T, super::Oops>;
}

workflow! { #[distributed] workflow Inner() {} }

workflow! {
    workflow ExhaustedWithoutFrom() -> Result<(), Oops> {
        #[repeat(until = |done| *done, max = 3)]
        node poll() -> bool { true }
    }
    workflow ThrottleOfAnotherType(#[context] limit: usize) {
        #[throttle(limit)]
        node ask() {}
    }
    #[distributed]
    workflow DistributedThrottleOfAnotherType(#[context] limit: &usize) {
        #[throttle(limit)]
        node ask() {}
    }
    workflow PortThatHidesItsError() -> Result<(), Oops> {
        node fetch() -> Result<u8, Oops> { Ok(1) }
        node show(_fetch: alias::Result<u8>) {}
        edge fetch -> show;
    }
    workflow PatternOfAnotherType(size: u8) {
        node add((_a, _b): u8) {}
        edge size -> add;
    }
    #[distributed]
    workflow DistributedWithAPortTooMany(size: u8) {
        node part(size: u8) = workflow Inner;
        edge size -> part;
    }
}

fn main() {}
