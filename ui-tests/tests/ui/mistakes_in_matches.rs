use workflow_runtime::workflow;

enum Intent { Billing(u64), Chat }

workflow! {
    workflow ArmWithoutTheBinding(intent: Intent) {
        node billing(_invoice: u64) {}
        edge match intent { Intent::Billing(_invoice) => billing, Intent::Chat => billing }
    }
    workflow BindingOfAnotherName(intent: Intent) {
        node billing(_invoice: u64) {}
        edge match intent { Intent::Billing(_id) => billing, Intent::Chat => [] }
    }
    workflow MisspeltNode(intent: Intent) {
        node billing(_invoice: u64) {}
        edge match intent { Intent::Billing(_invoice) => biling, Intent::Chat => [] }
    }
    workflow ArmThatReturns(size: u8) -> u8 {
        edge match size { _ => return }
    }
    workflow ArmWithCode(size: u8) {
        node small() {}
        edge match size { 0 => { small }, _ => [] }
    }
    workflow ArmWithAnEdge(size: u8) {
        node small() {}
        node next() {}
        edge match size { 0 => small => next, _ => [] }
    }
    workflow HalfAnArm(size: u8) {
        edge match size { 0 => [], 1 }
    }
    workflow HalfTheOnlyArm(size: u8) {
        edge match size { n if n > 0 }
    }
    workflow GuardThatReadsAnInput(size: u8, limit: u8) {
        edge match size { n if n > limit => [], _ => [] }
    }
}

fn main() {}
