use workflow_runtime::workflow;

workflow! {
    //! Many workflows.
    workflow AfterAnInnerComment() {}
    workflow InnerAttribute() {
        #![allow(unused)]
    }
    workflow SliceAsInput(_bytes: [u8]) {}
    workflow TraitAsOutput() {
        node make() -> dyn std::fmt::Debug { 1 }
    }
    workflow UnsizedInAnOption(path: &std::path::Path) {
        node open(_path: Option<std::path::Path>) {}
        edge path -> open;
    }
    workflow SelfAsInput(_app: &Self) {}
    workflow SelfAsPort() {
        node show(_app: &Self) { Self::show() }
    }
    workflow SelfAfterEquals() {
        node load() = Self::load;
    }
    workflow SelfInAnAttribute() {
        #[retry(Self::RETRIES)]
        node load() {}
    }
    workflow SelfInAnArm(n: u8) {
        edge match n { Self::ZERO => [], _ => [] }
    }
    workflow NestedAssociatedType<P: Iterator>() {
        node part() = workflow P::Item;
    }
    workflow NegativeDuration() {
        #[after(-1s)]
        node wait() {}
    }
    workflow DurationInASum() {
        #[after(1min + 500ms)]
        node wait() {}
    }
    workflow DurationInAGuard(age: std::time::Duration) {
        edge match age { age if age > 1.5s => [], _ => [] }
    }
    #[durable(version = 4294967296)]
    workflow HugeVersion() {}
    #[durable(version = "2")]
    workflow VersionInQuotes() {}
    #[durable(name = orders)]
    workflow NameWithoutQuotes() {}
    workflow TwoConditionsInOne() {
        #[cfg(unix, windows)]
        node a() {}
    }
    workflow AttributeOnAnArm(n: u8) {
        edge match n { #[retry(1)] _ => [] }
    }
    workflow EveryArmRemoved(n: u8) {
        edge match n { #[cfg(any())] _ => [] }
    }
}

fn main() {}
