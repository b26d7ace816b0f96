use workflow_runtime::{Emitter, workflow};

workflow! {
    #[durable]
    workflow Input<T>(_value: T) {}
    #[distributed]
    workflow SentInput<T>(_values: &[T]) {}
    #[distributed]
    workflow Signal<T>() {
        signal answer: T;
    }
    #[distributed]
    workflow AssociatedValue<I: Iterator>() {
        node next() -> Option<I::Item> { None }
    }
    #[distributed]
    workflow Error<E>() -> Result<(), E> {}
    #[durable]
    workflow Cursor<C>() {
        node read(#[emit] _rows: Emitter<u8, C>) {}
        #[each(_row)]
        node write(_row: u8) {}
        edge read ~> write;
    }
    workflow TwoOwners<T>(value: T) {
        node a(_value: T) {}
        node b(_value: T) {}
        edge value -> [a, b];
    }
    workflow Timeout<E>() -> Result<(), E> {
        #[timeout(1s)]
        node a() {}
    }
    workflow Conversion<X, E>() -> Result<(), E> {
        node a() -> Result<(), X> { Ok(()) }
    }
    workflow Mismatch<T>(value: T) {
        node a(_value: u8) {}
        edge value -> a;
    }
    workflow LentMismatch<T>(value: T) {
        node a(_value: &str) {}
        edge value -> a;
    }
    workflow NoCollection<T>(values: T) {
        #[each(_value)]
        node a(_value: u8) {}
        edge values -> a;
    }
}

fn main() {}
