use workflow_runtime::workflow;

workflow! {
    workflow AttemptAsANumber() {
        #[retry(2)]
        #[repeat(max = 2)]
        node poll(#[attempt] _number: u32) {}
    }
    #[durable]
    workflow KeyAsBytes(ids: Vec<u8>) {
        #[each(_id)]
        #[retry(2)]
        node pay(_id: u8, #[idempotency_key] _key: Vec<u8>) {}
        edge ids -> pay._id;
    }
}

fn main() {}
