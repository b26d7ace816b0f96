use workflow_runtime::workflow;

enum Intent { Billing(u64), Chat }

workflow! {
    workflow W(intent: Intent) {
        node billing(_invoice: u64) {}
        edge match intent {
            Intent::Billing(_invoice) => billing,
        }
    }
}

fn main() {}
