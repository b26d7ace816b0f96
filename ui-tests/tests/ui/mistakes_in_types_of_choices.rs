use workflow_runtime::workflow;

enum Intent { Billing(u64), Chat }

workflow! {
    #[durable]
    workflow DurableWithoutAnArm(size: u8) {
        node small() {}
        edge match size { 0 => small }
    }
    #[distributed]
    workflow DistributedWithoutAnArm() {
        node size() -> u8 { 0 }
        node small() {}
        edge match size { 0 => small }
    }
    workflow BindingOfAnotherType(intent: Intent) {
        node billing(_invoice: String) {}
        edge match intent { Intent::Billing(_invoice) => billing, Intent::Chat => [] }
    }
    #[distributed]
    workflow DistributedBindingOfAnotherType(invoice: Option<u64>) {
        node billing(_id: String) {}
        edge match invoice { Some(_id) => billing, None => [] }
    }
    workflow BindingThatIsNotLent(name: Option<String>) {
        node greet(_name: &str) {}
        edge match name { Some(_name) => greet, None => [] }
    }
    workflow PatternOfAnotherType(size: u8) {
        edge match size { Intent::Chat => [], _ => [] }
    }
    workflow MergeOfTwoTypes(size: u8) -> u8 {
        node small() -> u8 { 1 }
        node large() -> u64 { 2 }
        edge match size { 0 => small, _ => large }
        edge small | large -> return;
    }
}

fn main() {}
