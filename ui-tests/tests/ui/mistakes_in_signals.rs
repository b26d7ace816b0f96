use workflow_runtime::workflow;

struct Secret;

workflow! {
    workflow NotDurable() {
        signal approval: bool;
    }
    #[durable]
    workflow WithARetry() {
        #[retry(3)]
        signal approval: bool;
    }
    #[durable]
    workflow WithPorts() {
        signal approval(amount: u32) -> bool;
    }
    #[durable]
    workflow WithAValueEdge(amount: u32) {
        signal approval: bool;
        edge amount -> approval;
    }
    #[durable]
    workflow ThatBorrows() {
        signal approval: &str;
    }
    #[durable]
    workflow AsAStep() {
        signal approval: bool;
        #[undo(approval)]
        node retract() {}
    }
    #[distributed]
    workflow ThatIsNotSerde() {
        signal approval: Secret;
    }
    #[durable]
    workflow Purchase() {
        signal approval: bool;
    }
}

fn main() {
    let _ = Purchase::run();
}
