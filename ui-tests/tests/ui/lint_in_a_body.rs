use workflow_runtime::workflow;

workflow! {
    #[deny(unused_mut)]
    workflow W() {
        #[allow(unused_mut)]
        node excused() { let mut _count = 1; }
        node a() -> u8 { let mut count = 1; count }
    }
}

fn main() {
    let _ = W::run();
}
